package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Turns changes in the plugin's config files into notices. */
final class ConfigRule {
  private ConfigRule() {}

  /** {@code before} is empty at the first sight of the plugin, when only rejections are news. */
  static Map<String, ConfigFileStatus> judge(
      Round round, Optional<Map<String, ConfigFileStatus>> before, PluginStatus plugin) {
    Map<String, ConfigFileStatus> files = new TreeMap<>();
    Map<String, ConfigFileStatus> known = before.orElse(Map.of());
    for (ConfigFileStatus file : plugin.getConfigFilesList()) {
      files.put(file.getName(), file);
      ConfigFileStatus old = known.get(file.getName());
      if (file.getErrorsCount() > 0
          && (old == null || !old.getErrorsList().equals(file.getErrorsList()))) {
        round.tell(Reason.CONFIG_REJECTED, rejection(file));
      } else if (file.getErrorsCount() == 0 && before.isPresent() && !file.equals(old)) {
        round.tell(
            Reason.CONFIG_APPLIED,
            Text.quote(file.getName())
                + " is in effect, and defines "
                + resources(file)
                + " on this node.");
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
                    + "."));
    return files;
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
