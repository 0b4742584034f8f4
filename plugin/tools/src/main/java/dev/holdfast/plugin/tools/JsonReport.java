package dev.holdfast.plugin.tools;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Problem;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Function;

/** Prints the report as JSON. Its keys are a public contract: add, and never rename or remove. */
final class JsonReport {
  private static final JsonFactory FACTORY =
      JsonFactory.builder().disable(StreamWriteFeature.AUTO_CLOSE_TARGET).build();

  private JsonReport() {}

  /** Writes as it goes, because the report of a large node is bigger than the heap. */
  static void print(Checker.Report report, PrintStream out) {
    try (JsonGenerator json = FACTORY.createGenerator(new OutputStreamWriter(out, UTF_8))) {
      json.writeStartObject();
      json.writeArrayFieldStart("resources");
      for (Pool pool : report.pools()) {
        resource(pool, json);
      }
      json.writeEndArray();
      array("problems", report.problems(), JsonReport::problem, json);
      if (report.allocation().isPresent()) {
        json.writeFieldName("answer");
        json.writeRawValue(Json.compact(allocation(report.allocation().get())));
      }
      json.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    out.println();
  }

  private static void resource(Pool pool, JsonGenerator json) throws IOException {
    json.writeStartObject();
    json.writeStringField("name", pool.name().toString());
    array("devices", pool.devices().list(), JsonReport::device, json);
    array("explanation", pool.explanation(), line -> line, json);
    if (pool.adapters().isPresent()) {
      json.writeNumberField("adapters", pool.adapters().getAsInt());
    }
    json.writeEndObject();
  }

  private static <T> void array(
      String key, List<T> items, Function<T, Object> toJson, JsonGenerator json)
      throws IOException {
    json.writeArrayFieldStart(key);
    for (T item : items) {
      json.writeRawValue(Json.compact(toJson.apply(item)));
    }
    json.writeEndArray();
  }

  private static Object device(Device device) {
    return Json.object()
        .with("id", device.id())
        .with("healthy", device.healthy())
        .with("numaNodes", device.numaNode().stream().boxed().toList());
  }

  /** Scripts know only errors and warnings, so a note is a warning with a flag. */
  private static Object problem(Problem problem) {
    Location at = problem.location();
    return Json.object()
        .with("severity", problem.isError() ? "error" : "warning")
        .with("message", problem.message())
        .with("note", problem.severity() == Problem.Severity.NOTE)
        .with("file", at.file())
        .with("line", at.line())
        .with("column", at.column());
  }

  private static Object allocation(ContainerAllocation allocation) {
    return Json.object()
        .with("envs", allocation.envs())
        .with(
            "devices",
            allocation.devices().stream()
                .map(node ->
                    Json.object()
                        .with("hostPath", node.hostPath())
                        .with("containerPath", node.containerPath())
                        .with("permissions", node.permissions()))
                .toList())
        .with(
            "mounts",
            allocation.mounts().stream()
                .map(mount ->
                    Json.object()
                        .with("hostPath", mount.hostPath())
                        .with("containerPath", mount.containerPath())
                        .with("readOnly", mount.readOnly()))
                .toList())
        .with("annotations", allocation.annotations())
        .with("cdiDevices", allocation.cdiDevices())
        .with(
            "files",
            allocation.files().stream()
                .map(
                    file -> Json.object().with("path", file.path()).with("content", file.content()))
                .toList());
  }
}
