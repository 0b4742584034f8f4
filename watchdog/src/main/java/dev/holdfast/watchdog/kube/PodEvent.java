package dev.holdfast.watchdog.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.Text;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.observe.PodRef;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;

/**
 * The request that creates an event on a pod. It uses the API group events.k8s.io, so the
 * permission that it needs in every namespace is apart from that for the Node's events.
 */
final class PodEvent {
  // The API server allows 1024 bytes, and a character can take several.
  private static final int MAX_BYTES = 1024;
  private static final DateTimeFormatter MICRO_TIME =
      new DateTimeFormatterBuilder().appendInstant(6).toFormatter(Locale.ROOT);

  private PodEvent() {}

  static KubeApi.Write of(NodeEvent event, String name, String nodeName, Instant time) {
    PodRef pod = event.pod().orElseThrow();
    String[] parts = pod.name().split("/", 2);
    String note = event.message();
    return new KubeApi.Write(
        "POST",
        "/apis/events.k8s.io/v1/namespaces/" + parts[0] + "/events",
        Json.object()
            .with("apiVersion", "events.k8s.io/v1")
            .with("kind", "Event")
            .with("metadata", Json.object().with("name", name).with("namespace", parts[0]))
            .with(
                "regarding",
                Json.object()
                    .with("apiVersion", "v1")
                    .with("kind", "Pod")
                    .with("namespace", parts[0])
                    .with("name", parts[1])
                    .with("uid", pod.uid()))
            .with("type", "Warning")
            .with("reason", event.reason().text())
            .with("action", "CheckDevices")
            .with(
                "note",
                note.getBytes(UTF_8).length > MAX_BYTES ? Text.shorten(note, MAX_BYTES / 3) : note)
            .with("reportingController", "holdfast")
            // The API server allows 128 characters here, and more in a Node's name.
            .with("reportingInstance", nodeName.substring(0, Math.min(nodeName.length(), 128)))
            .with("eventTime", MICRO_TIME.format(time)));
  }
}
