package dev.holdfast.e2e.bench;

import dev.holdfast.common.text.Json;
import dev.holdfast.e2e.lab.Lab;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The benchmark's table, printed row by row, and its raw series. */
final class Results {
  private final List<Object> rows = new ArrayList<>();
  private final Map<String, Object> series = new LinkedHashMap<>();

  void row(String measure, String result, String target, boolean met) {
    rows.add(
        Json.object()
            .with("measure", measure)
            .with("result", result)
            .with("target", target)
            .with("met", met));
    System.out.println(
        "| " + measure + " | " + result + " | " + target + " | " + (met ? "yes" : "**no**") + " |");
  }

  /** A figure without a target. */
  void row(String measure, String result) {
    rows.add(Json.object().with("measure", measure).with("result", result));
    System.out.println("| " + measure + " | " + result + " | | |");
  }

  void keep(String name, Series values) {
    series.put(name, values.values());
  }

  String json() {
    return Json.pretty(
        Json.object()
            .with("processors", Runtime.getRuntime().availableProcessors())
            .with("kubernetes", Lab.version())
            .with("rows", rows)
            .with("series", series));
  }
}
