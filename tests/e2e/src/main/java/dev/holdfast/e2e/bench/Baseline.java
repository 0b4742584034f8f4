package dev.holdfast.e2e.bench;

import java.util.Map;

/** A plugin that runs on the lab node, and that Holdfast is compared with. */
sealed interface Baseline extends AutoCloseable permits MinimalPlugin, SriovPlugin {
  String name();

  /** The config with which Holdfast serves the same pools. */
  Map<String, String> files();

  Map<String, Integer> counts();

  /** How many times as long as this plugin Holdfast may take after a kubelet restart. */
  double allowedRatio();

  ProcessHandle process();

  @Override
  void close();
}
