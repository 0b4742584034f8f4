package dev.holdfast.watchdog.alarm;

/**
 * What explains a symptom, for two kinds of reader. Either text may be empty.
 *
 * @param full for events and the status command, which need access to the cluster
 * @param forAnyone for the HTTP port; it names no workload and quotes no config
 */
public record Detail(String full, String forAnyone) {
  public static final Detail NONE = of("");

  /** For words that the watchdog has made from counts, sockets and its own paths. */
  public static Detail of(String text) {
    return new Detail(text, text);
  }

  /** For words that may name a workload or quote a config file. */
  public static Detail confidential(String text) {
    return new Detail(text, text.isEmpty() ? "" : "the Node's event has the details");
  }
}
