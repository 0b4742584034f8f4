package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.watchdog.observe.Observation;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Turns changes in the plugin's config files into events. */
public final class ConfigRule {
  private ConfigRule() {}

  /** {@code before} is empty at the plugin's first status, when only rejections are reported. */
  static Map<String, ConfigFileStatus> evaluate(
      Evaluation eval, Optional<Map<String, ConfigFileStatus>> before) {
    Map<String, ConfigFileStatus> files = new TreeMap<>();
    Map<String, ConfigFileStatus> known = before.orElse(Map.of());
    for (ConfigFileStatus file : eval.observed.configFiles()) {
      files.put(file.getName(), file);
      ConfigFileStatus old =
          known.getOrDefault(file.getName(), ConfigFileStatus.getDefaultInstance());
      if (file.getErrorsCount() > 0 && !old.getErrorsList().equals(file.getErrorsList())) {
        eval.emit(Reason.CONFIG_REJECTED, rejection(file));
      } else if (file.getErrorsCount() == 0 && before.isPresent() && isEdited(old, file)) {
        String change = " is in effect, and defines " + resources(file) + " on this node.";
        eval.emit(Reason.CONFIG_APPLIED, applied(eval, file, change, old) + warnings(file));
      }
    }
    for (ConfigFileStatus old : known.values()) {
      if (!files.containsKey(old.getName()) && old.getResourcesCount() > 0) {
        String change =
            " is gone or for other nodes, and no longer defines " + resources(old) + ".";
        eval.emit(Reason.CONFIG_APPLIED, applied(eval, old, change, old));
      }
    }
    return files;
  }

  /** Reports resources that a rollout has removed. The new pod sees no file change for those. */
  public static Optional<NodeEvent> removedByRollout(Observation observed, List<String> resources) {
    String inUse = stillInUse(observed, resources.stream());
    String message = "The new pod's config is in effect." + inUse;
    return Optional.of(new NodeEvent(Reason.CONFIG_APPLIED, message)).filter(_ -> !inUse.isEmpty());
  }

  /** Ignores warnings, because they also come and go with the hardware, and edits to comments. */
  private static boolean isEdited(ConfigFileStatus old, ConfigFileStatus file) {
    ConfigFileStatus withoutWarnings = file.toBuilder().clearWarnings().clearSha256().build();
    return !old.toBuilder().clearWarnings().clearSha256().build().equals(withoutWarnings);
  }

  private static String applied(
      Evaluation eval, ConfigFileStatus file, String change, ConfigFileStatus old) {
    Stream<String> removed =
        old.getResourcesList().stream().filter(name -> eval.observed.sent(name).isEmpty());
    return Text.quote(file.getName()) + change + stillInUse(eval.observed, removed);
  }

  private static String stillInUse(Observation observed, Stream<String> removed) {
    List<String> inUse =
        removed
            .filter(name -> !observed.kubelet().podsUsing(name).isEmpty())
            .map(name -> name + " (" + Text.some(observed.kubelet().podsUsing(name), 2) + ")")
            .toList();
    return inUse.isEmpty()
        ? ""
        : " It withdraws resources that pods hold, and they may fail when the kubelet next"
            + " restarts: "
            + Text.some(inUse, 3)
            + ".";
  }

  private static String warnings(ConfigFileStatus file) {
    String first = Text.shorten(Text.some(file.getWarningsList(), 2), 500);
    return file.getWarningsCount() == 0
        ? ""
        : " It has " + Text.count(file.getWarningsCount(), "warning") + ": " + first + ".";
  }

  private static String rejection(ConfigFileStatus file) {
    String outcome =
        file.getServingLastGood()
            ? "The last good version keeps serving"
            : "Still served from it: " + resources(file);
    int others = file.getErrorsCount() - 1;
    String more = others == 0 ? "" : " (and " + others + " more, in the plugin's log)";
    return Text.shorten(file.getErrors(0), 700) + more + ". " + outcome + ".";
  }

  private static String resources(ConfigFileStatus file) {
    return file.getResourcesCount() == 0 ? "no resource" : Text.some(file.getResourcesList(), 8);
  }
}
