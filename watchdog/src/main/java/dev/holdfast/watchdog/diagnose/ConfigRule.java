package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.watchdog.observe.Observation;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Turns changes in the plugin's config files into notices. */
public final class ConfigRule {
  private ConfigRule() {}

  /** {@code before} is empty at the first sight of the plugin, when only rejections are news. */
  static Map<String, ConfigFileStatus> judge(
      Evaluation round, Optional<Map<String, ConfigFileStatus>> before, PluginStatus plugin) {
    Map<String, ConfigFileStatus> files = new TreeMap<>();
    Map<String, ConfigFileStatus> known = before.orElse(Map.of());
    for (ConfigFileStatus file : plugin.getConfigFilesList()) {
      files.put(file.getName(), file);
      ConfigFileStatus old = known.get(file.getName());
      if (file.getErrorsCount() > 0
          && (old == null || !old.getErrorsList().equals(file.getErrorsList()))) {
        round.tell(Reason.CONFIG_REJECTED, rejection(file));
      } else if (file.getErrorsCount() == 0 && before.isPresent() && isEdited(old, file)) {
        round.tell(
            Reason.CONFIG_APPLIED,
            Text.quote(file.getName())
                + " is in effect, and defines "
                + resources(file)
                + " on this node."
                + withdrawal(round, old == null ? List.of() : old.getResourcesList())
                + warnings(file));
      }
    }
    known.values().stream()
        .filter(old -> !files.containsKey(old.getName()) && old.getResourcesCount() > 0)
        .forEach(old ->
            round.tell(
                Reason.CONFIG_APPLIED,
                Text.quote(old.getName())
                    + " is gone, and no longer defines "
                    + resources(old)
                    + "."
                    + withdrawal(round, old.getResourcesList())));
    return files;
  }

  /** For resources that a rollout has withdrawn, where no file was seen to change. */
  public static Optional<NodeEvent> leftBehind(Observation seen, List<String> resources) {
    return Optional.of(held(seen, resources))
        .filter(text -> !text.isEmpty())
        .map(text ->
            new NodeEvent(Reason.CONFIG_APPLIED, "The new pod's config is in effect." + text));
  }

  /** Warnings also come and go with the hardware, which is no edit. */
  private static boolean isEdited(@Nullable ConfigFileStatus old, ConfigFileStatus file) {
    return old == null
        || !old.toBuilder()
            .clearWarnings()
            .build()
            .equals(file.toBuilder().clearWarnings().build());
  }

  private static String withdrawal(Evaluation round, List<String> definedBefore) {
    return held(
        round.seen,
        definedBefore.stream().filter(name -> round.seen.sent(name).isEmpty()).toList());
  }

  private static String held(Observation seen, List<String> withdrawn) {
    List<String> held =
        withdrawn.stream()
            .filter(name -> !seen.kubelet().holders(name).isEmpty())
            .map(name -> name + " (" + Text.some(seen.kubelet().holders(name), 2) + ")")
            .toList();
    return held.isEmpty()
        ? ""
        : " It withdraws resources that pods hold, and they may fail when the kubelet next"
            + " restarts: "
            + Text.some(held, 3)
            + ".";
  }

  private static String warnings(ConfigFileStatus file) {
    return file.getWarningsCount() == 0
        ? ""
        : " It has "
            + Text.count(file.getWarningsCount(), "warning")
            + ": "
            + Text.shorten(Text.some(file.getWarningsList(), 2), 500)
            + ".";
  }

  private static String rejection(ConfigFileStatus file) {
    String outcome =
        file.getServingLastGood()
            ? "The last good version keeps serving"
            : "Still served from it: " + resources(file);
    String more =
        file.getErrorsCount() == 1
            ? ""
            : " (and " + (file.getErrorsCount() - 1) + " more, in the plugin's log)";
    return Text.shorten(file.getErrors(0), 700) + more + ". " + outcome + ".";
  }

  private static String resources(ConfigFileStatus file) {
    return file.getResourcesCount() == 0 ? "no resource" : Text.some(file.getResourcesList(), 8);
  }
}
