package dev.holdfast.plugin.core.control;

/** This pod's watchdog, as the plugin sees it. The methods run on the event loop. */
public interface Watchdog {
  /** Makes the watchdog read the status. */
  void changed();

  /** Whether the watchdog has a Watch stream open. */
  boolean isWatched();
}
