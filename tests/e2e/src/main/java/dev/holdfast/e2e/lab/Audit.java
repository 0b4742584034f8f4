package dev.holdfast.e2e.lab;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.testkit.Unchecked;
import java.nio.file.Files;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What Holdfast's service account has asked of the API server, from its audit log. */
public record Audit(Lab lab) {
  /** {@code open} marks a watch that has not ended. */
  public record Request(String verb, String uri, Instant at, boolean refused, boolean open) {}

  public List<Request> since(Instant start) {
    Map<String, Request> requests = new LinkedHashMap<>();
    for (String line : Unchecked.get(() -> Files.readAllLines(lab.log("audit")))) {
      if (line.endsWith("}")) {
        JsonValue entry = Unchecked.get(() -> Json.parse(line));
        requests.put(
            entry.get("auditID").text(),
            new Request(
                entry.get("verb").text(),
                entry.get("requestURI").text(),
                Instant.parse(entry.get("requestReceivedTimestamp").text()),
                entry.get("responseStatus", "code").number() >= 300,
                entry.get("stage").text().equals("ResponseStarted")));
      }
    }
    return requests.values().stream().filter(request -> !request.at().isBefore(start)).toList();
  }
}
