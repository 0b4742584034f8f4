package dev.holdfast.watchdog.diagnose;

import java.nio.file.Path;

/** A remedy. {@code why} is a whole sentence, to which the remedy adds what it did. */
public sealed interface Action {
  /** Cuts the plugin's back-off short. */
  record Wake() implements Action {}

  /** Ignored by the plugin once that registration has been replaced. */
  record Reregister(String resource, String instance, long registration) implements Action {}

  /** Asks the plugin to end, so that the kubelet starts it again. Spends budget. */
  record Exit(String instance, String why) implements Action {}

  /** SIGKILL for a frozen plugin. Outside the budget, because the whole node waits on it. */
  record Kill(String why) implements Action {}

  /** Deletes the pod of another vendor's plugin. Spends budget. */
  record DeletePod(String why) implements Action {}

  /** Ends the watchdog, so that its container gets a new mount. */
  record Remount(Path directory) implements Action {}
}
