package dev.holdfast.watchdog.alarm;

import dev.holdfast.common.vendor.PluginSocket;
import java.nio.file.Path;

/**
 * Something that the watchdog should do. {@code why} is a whole sentence; the event that reports
 * the action starts with it.
 */
public sealed interface Action {
  /** Makes the plugin try to register at once, without waiting for its back-off. */
  record Wake() implements Action {}

  /** Makes the plugin register again, unless it has already replaced that registration. */
  record Reregister(String resource, String instance, long registration) implements Action {}

  /**
   * Makes the plugin register again although nothing looks wrong. That is no repair, and has no
   * event.
   */
  record RegisterAgain(String resource) implements Action {}

  /** Asks the plugin to exit, so that the kubelet restarts it. Uses the restart budget. */
  record Exit(String instance, String why) implements Action {}

  /**
   * Sends SIGKILL to a plugin that hangs. Ignores the budget, because that plugin serves no pod.
   */
  record Kill(String why) implements Action {}

  /** Deletes the pod of a third-party plugin. Uses the restart budget. */
  record DeletePod(PodSelector pod, String why) implements Action {}

  /** Registers the socket of a third-party plugin with the kubelet. */
  record Reconnect(String resource, PluginSocket socket, String why) implements Action {}

  /** Exits the watchdog, so that its next container mounts the directory again. */
  record Remount(Path directory) implements Action {}
}
