package dev.holdfast.watchdog.hardware;

import dev.holdfast.common.text.Text;
import dev.holdfast.watchdog.observe.PodRef;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * A piece of hardware that does not work.
 *
 * @param name a PCI address, a device node, a CPU or another vendor's device ID
 * @param interfaceName for a VF that of its PF; empty if there is none
 * @param ownsInterface false if the interface may be its PF's, which need not have failed
 * @param pods those that have it
 */
public record FailedDevice(
    String name, String interfaceName, boolean ownsInterface, State state, List<PodRef> pods) {
  private static final int MAX_NAMED = 4;

  /** How it has failed. The names, in lower case, are in metrics and in {@code status}. */
  public enum State {
    MISSING("%s is missing", "%s are missing"),
    /** The kubelet does not tell whether another vendor's device is Unhealthy or has gone. */
    UNHEALTHY("the device %s is no longer healthy", "the devices %s are no longer healthy"),
    LINK_DOWN("the link of %s is down", "the links of %s are down"),
    LINK_FLAPPING("the link of %s keeps going down", "the links of %s keep going down");

    private final String one;
    private final String several;

    State(String one, String several) {
      this.one = one;
      this.several = several;
    }

    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** As in "0000:3b:00.0 (ib0) is missing"; empty for no devices. */
  public static String describe(List<FailedDevice> devices) {
    Map<State, List<String>> labels = new EnumMap<>(State.class);
    devices.forEach(
        device -> labels.computeIfAbsent(device.state, _ -> new ArrayList<>()).add(device.label()));
    List<String> clauses = new ArrayList<>();
    labels.forEach((state, some) ->
        clauses.add(
            (some.size() == 1 ? state.one : state.several)
                .replace("%s", Text.some(some, MAX_NAMED))));
    return String.join(", and ", clauses);
  }

  /** What to tell each pod that has some of these devices of the resource. */
  public static Map<PodRef, String> byPod(String resource, List<FailedDevice> devices) {
    Map<PodRef, List<FailedDevice>> held = new HashMap<>();
    for (FailedDevice device : devices) {
      device.pods.forEach(pod -> held.computeIfAbsent(pod, _ -> new ArrayList<>()).add(device));
    }
    Map<PodRef, String> sentences = new HashMap<>();
    held.forEach((pod, own) ->
        sentences.put(pod, "This pod's " + resource + " has failed: " + describe(own) + "."));
    return sentences;
  }

  public static List<String> names(List<FailedDevice> devices) {
    return devices.stream().map(FailedDevice::name).toList();
  }

  private String label() {
    if (interfaceName.isEmpty() || interfaceName.equals(name)) {
      return name;
    }
    return ownsInterface ? name + " (" + interfaceName + ")" : name + " on " + interfaceName;
  }
}
