package dev.holdfast.plugin.check;

import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.config.Location;
import dev.holdfast.plugin.config.Problem;
import dev.holdfast.plugin.pool.Answer;
import dev.holdfast.plugin.pool.Device;
import dev.holdfast.plugin.pool.Pool;
import java.util.AbstractList;
import java.util.List;
import java.util.Map;

/** The report for scripts. Its keys are a public contract: add, and never rename or remove. */
final class JsonReport {
  private JsonReport() {}

  static String render(CheckReport report) {
    Map<String, Object> json =
        Json.object(
            "resources", report.pools().stream().map(JsonReport::resource).toList(),
            "problems", report.problems().stream().map(JsonReport::problem).toList());
    report.answer().ifPresent(answer -> json.put("answer", answer(answer)));
    return Json.compact(json);
  }

  private static Object resource(Pool pool) {
    List<Device> devices = pool.devices().list();
    // A view, so that 200,000 IDs are never in memory as objects together.
    List<Object> view =
        new AbstractList<>() {
          @Override
          public Object get(int index) {
            Device device = devices.get(index);
            return Json.object(
                "id",
                device.id(),
                "healthy",
                device.healthy(),
                "numaNodes",
                device.numaNode().stream().boxed().toList());
          }

          @Override
          public int size() {
            return devices.size();
          }
        };
    Map<String, Object> json =
        Json.object("name", pool.name(), "devices", view, "explanation", pool.explanation());
    pool.adapters().ifPresent(adapters -> json.put("adapters", adapters));
    return json;
  }

  /** Scripts tell only errors from the rest, so a note is a warning with a mark. */
  private static Object problem(Problem problem) {
    Location at = problem.location();
    return Json.object(
        "severity",
        problem.isError() ? "error" : "warning",
        "message",
        problem.message(),
        "note",
        problem.severity() == Problem.Severity.NOTE,
        "file",
        at.file(),
        "line",
        at.line(),
        "column",
        at.column());
  }

  private static Object answer(Answer answer) {
    return Json.object(
        "envs", answer.envs(),
        "devices",
            answer.devices().stream()
                .map(node ->
                    Json.object(
                        "hostPath",
                        node.hostPath(),
                        "containerPath",
                        node.containerPath(),
                        "permissions",
                        node.permissions()))
                .toList(),
        "mounts",
            answer.mounts().stream()
                .map(mount ->
                    Json.object(
                        "hostPath",
                        mount.hostPath(),
                        "containerPath",
                        mount.containerPath(),
                        "readOnly",
                        mount.readOnly()))
                .toList(),
        "annotations", answer.annotations(),
        "cdiDevices", answer.cdiDevices(),
        "files",
            answer.files().stream()
                .map(file -> Json.object("path", file.path(), "content", file.content()))
                .toList());
  }
}
