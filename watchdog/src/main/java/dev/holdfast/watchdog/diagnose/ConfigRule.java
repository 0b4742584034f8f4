package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.alarm.Finding.Notice;
import dev.holdfast.watchdog.alarm.Symptom;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Notices changes in the plugin's config files. */
final class ConfigRule {
  private ConfigRule() {}

  /** {@code before} is empty at the plugin's first status, when only rejections are reported. */
  static Optional<Map<String, ConfigFileStatus>> evaluate(
      Evaluation eval, Optional<Map<String, ConfigFileStatus>> before) {
    // During a rollout both pods read the same files, and one report is enough.
    boolean reports =
        eval.observed.status().isPresent() && !eval.observed.hasRole(Role.ROLE_YIELDING);
    Optional<Map<String, ConfigFileStatus>> files =
        reports ? Optional.of(reportEdits(eval, before)) : before;
    files.orElse(Map.of()).values().stream()
        .filter(file -> file.getErrorsCount() > 0)
        .forEach(file ->
            eval.report(
                new Notice(
                    Symptom.CONFIG_REJECTED, file.getErrorsList().toString(), rejection(file))));
    return files;
  }

  private static Map<String, ConfigFileStatus> reportEdits(
      Evaluation eval, Optional<Map<String, ConfigFileStatus>> before) {
    Map<String, ConfigFileStatus> files = new TreeMap<>();
    Map<String, ConfigFileStatus> known = before.orElse(Map.of());
    for (ConfigFileStatus file : eval.observed.configFiles()) {
      files.put(file.getName(), file);
      ConfigFileStatus old =
          known.getOrDefault(file.getName(), ConfigFileStatus.getDefaultInstance());
      if (file.getErrorsCount() == 0 && before.isPresent() && isEdited(old, file)) {
        String change = " is in effect, and defines " + resources(file) + " on this node.";
        eval.report(
            new Notice(
                Symptom.CONFIG_APPLIED,
                file.getFingerprint(),
                Text.quote(file.getName()) + change + warnings(file)));
      }
    }
    for (ConfigFileStatus old : known.values()) {
      if (!files.containsKey(old.getName()) && old.getResourcesCount() > 0) {
        String change =
            " is gone or for other nodes, and no longer defines " + resources(old) + ".";
        eval.report(new Notice(Symptom.CONFIG_APPLIED, Text.quote(old.getName()) + change));
      }
    }
    return files;
  }

  /** Ignores warnings, because they also come and go with the hardware, and edits to comments. */
  private static boolean isEdited(ConfigFileStatus old, ConfigFileStatus file) {
    ConfigFileStatus withoutWarnings = file.toBuilder().clearWarnings().clearSha256().build();
    return !old.toBuilder().clearWarnings().clearSha256().build().equals(withoutWarnings);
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
            : "The file serves " + resources(file);
    int others = file.getErrorsCount() - 1;
    String more = others == 0 ? "" : " (and " + others + " more; see holdfast-watchdog status)";
    return Text.shorten(file.getErrors(0), 880) + more + ". " + outcome + ".";
  }

  private static String resources(ConfigFileStatus file) {
    return file.getResourcesCount() == 0 ? "no resource" : Text.some(file.getResourcesList(), 8);
  }
}
