package dev.holdfast.common.boot;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What the chart's init container has done on the host. It leaves this for the watchdog, beside the
 * control socket.
 *
 * @param problem what went wrong, and what to do about that; empty if nothing did
 */
public record BootInstall(Outcome outcome, String problem) {
  private static final String FILE = "boot-install.json";

  /** The names are stored. */
  public enum Outcome {
    /** The host had no enabled unit, and has one now. */
    ADDED,
    /** The host had the unit already. */
    KEPT,
    NOT_ADDED,
    REMOVED
  }

  /** Empty in a pod that has no such init container. */
  public static Optional<BootInstall> read(NodePaths paths) {
    JsonValue json = file(paths).read();
    return Stream.of(Outcome.values())
        .filter(outcome -> outcome.name().equals(json.get("outcome").text()))
        .findFirst()
        .map(outcome -> new BootInstall(outcome, json.get("problem").text()));
  }

  public void write(NodePaths paths) {
    file(paths).write(Json.object().with("outcome", outcome).with("problem", problem));
  }

  private static StateFile file(NodePaths paths) {
    return new StateFile(requireNonNull(paths.controlSocket().toAbsolutePath().getParent()), FILE);
  }
}
