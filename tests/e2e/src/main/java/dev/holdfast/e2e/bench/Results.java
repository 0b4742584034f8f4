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

  private final Map<String, Series> recoveries = new LinkedHashMap<>();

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

  /** Keeps a series, and puts it in the chart. */
  Series recovery(String name, Series values) {
    recoveries.put(name, values);
    keep(name, values);
    return values;
  }

  String chart() {
    return Chart.svg(recoveries);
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
