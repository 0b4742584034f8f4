package dev.holdfast.watchdog.diagnose;

import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.watchdog.alarm.Alarms;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import java.util.Map;
import java.util.Optional;

/**
 * What one diagnosis hands to the next.
 *
 * @param configFiles empty until the plugin has reported them once
 * @param nodeStart since when the start-up grace runs
 */
public record History(
    Alarms alarms,
    PluginHistory plugin,
    Map<String, ResourceHistory> resources,
    Optional<Map<String, ConfigFileStatus>> configFiles,
    NodeStart nodeStart) {

  public static final History NONE =
      new History(Alarms.NONE, PluginHistory.NONE, Map.of(), Optional.empty(), NodeStart.UNKNOWN);

  public History with(Alarms next) {
    return new History(next, plugin, resources, configFiles, nodeStart);
  }

  ResourceHistory resource(String name) {
    return resources.getOrDefault(name, ResourceHistory.INITIAL);
  }

  /**
   * Whether the last few looks have all found the plugin silent, and none of its threads runnable.
   */
  public boolean pluginHangs(Observation latest) {
    return plugin
        .next(latest)
        .silence()
        .filter(PluginHistory.Silence::isIdle)
        .filter(silence ->
            silence.first().isPresent() || silence.view() instanceof PluginView.Unresponsive)
        .isPresent();
  }
}
