package dev.holdfast.watchdog.kube;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.watchdog.alarm.PodSelector;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Finds and deletes the pod of a third-party plugin on this node. */
public record PodDeleter(KubeApi api, String nodeName) {
  /** The UID makes sure that a replacement with the same name is not deleted instead. */
  public record Pod(String namespace, String name, String uid) {
    @Override
    public String toString() {
      return namespace + "/" + name;
    }
  }

  /** Fails unless there is exactly one such pod, and a controller will replace it. */
  public Pod find(PodSelector target) throws IOException {
    Map<String, String> query =
        Map.of("labelSelector", target.selector(), "fieldSelector", "spec.nodeName=" + nodeName);
    List<JsonValue> pods =
        api.get(path(target.namespace()), query).get("items").items().stream()
            .map(pod -> pod.get("metadata"))
            .filter(pod -> !pod.get("deletionTimestamp").isPresent())
            .toList();
    if (pods.size() != 1) {
      throw new IOException(
          "%s pods on this node match %s in %s; the selector must match exactly one"
              .formatted(pods.size(), Text.quote(target.selector()), target.namespace()));
    }
    JsonValue metadata = pods.getFirst();
    Pod pod = new Pod(target.namespace(), metadata.get("name").text(), metadata.get("uid").text());
    if (metadata.get("ownerReferences").items().isEmpty()) {
      throw new IOException(pod + " has no owner that would replace it");
    }
    return pod;
  }

  public void delete(Pod pod) throws IOException {
    Object options = Json.object().with("preconditions", Json.object().with("uid", pod.uid()));
    api.send("DELETE", path(pod.namespace()) + "/" + pod.name(), options);
  }

  private static String path(String namespace) {
    return "/api/v1/namespaces/" + namespace + "/pods";
  }
}
