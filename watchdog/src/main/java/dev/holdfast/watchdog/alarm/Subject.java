package dev.holdfast.watchdog.alarm;

/**
 * What one alarm is about. A subject has at most one alarm open.
 *
 * @param name the resource, or a symptom's label where a check can find several at once
 */
public record Subject(Check check, String name) {
  public static final Subject PROCESS = new Subject(Check.PROCESS, "");
  public static final Subject CRASHES = new Subject(Check.CRASHES, "");

  /** The names are stored in alarms.json. */
  public enum Check {
    PROCESS,
    CRASHES,
    NODE,
    SAFEGUARD,
    /** Whether a resource's devices reach the kubelet, or a DRA driver's the scheduler. */
    REGISTRATION,
    NODE_STATUS,
    COUNT,
    LINK,
    /** The backstop: whether a resource is seen to work. */
    SERVING;

    public Subject of(String name) {
      return new Subject(this, name);
    }
  }

  public boolean isResource() {
    return switch (check) {
      case PROCESS, CRASHES, NODE, SAFEGUARD -> false;
      case REGISTRATION, NODE_STATUS, COUNT, LINK, SERVING -> true;
    };
  }

  public boolean isResource(String resource) {
    return isResource() && name.equals(resource);
  }
}
