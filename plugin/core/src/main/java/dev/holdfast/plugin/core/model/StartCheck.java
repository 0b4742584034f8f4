package dev.holdfast.plugin.core.model;

import java.io.IOException;
import java.util.List;

/**
 * Keeps a container from starting with a stored answer that is no longer right.
 *
 * @param awaited how many of the pool's healthy IDs are listed only so that pods from before a
 *     reboot stay admitted
 */
public record StartCheck(Check check, List<Stale> stale, Boot boot, int awaited) {
  public static final StartCheck NONE = new StartCheck(_ -> {}, List.of(), Boot.AWAY, 0);

  /** It reads the node's files, and any thread but the event loop may call it. */
  public interface Check {
    /** Fails with a message for the pod's event. */
    void allowStart(List<String> ids) throws IOException;
  }

  /**
   * A pod whose containers may not start.
   *
   * @param pod its name, as it follows a verb in a message
   * @param mayReturn whether its hardware is only gone, and no other has taken its place
   * @param reported false while the pod may turn out to have ended, or its hardware to come back
   */
  public record Stale(String podUid, String pod, String why, boolean mayReturn, boolean reported) {}

  /** Whether holdfast-boot may still give answers that no scan has seen. */
  public enum Boot {
    AWAY,
    LISTS,
    JUST_LEFT
  }

  /** With PreStartContainer no container can restart while the plugin is away. */
  public boolean isRequired() {
    return !stale.isEmpty() || boot != Boot.AWAY;
  }

  public List<Stale> reported() {
    return stale.stream().filter(Stale::reported).toList();
  }
}
