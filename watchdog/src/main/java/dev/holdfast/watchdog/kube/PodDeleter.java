package dev.holdfast.watchdog.kube;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Finds and deletes the pod of another vendor's plugin on this node. */
public final class PodDeleter {
  /** Which pods are the plugin's. */
  public record Target(String namespace, String selector) {}

  /** The UID makes sure that a successor of the same name is not deleted in its place. */
  public record Pod(String namespace, String name, String uid) {
    @Override
    public String toString() {
      return namespace + "/" + name;
    }
  }

  private final KubeApi api;
  private final String nodeName;
  private final Target target;

  public PodDeleter(KubeApi api, String nodeName, Target target) {
    this.api = api;
    this.nodeName = nodeName;
    this.target = target;
  }

  /** Fails unless there is exactly one, and something will replace it. */
  public Pod find() throws IOException {
    List<JsonValue> pods =
        api
            .get(
                path(),
                Map.of(
                    "labelSelector",
                    target.selector(),
                    "fieldSelector",
                    "spec.nodeName=" + nodeName))
            .get("items")
            .items()
            .stream()
            .map(pod -> pod.get("metadata"))
            .filter(pod -> !pod.get("deletionTimestamp").isPresent())
            .toList();
    if (pods.size() != 1) {
      throw new IOException(
          pods.size()
              + " pods on this node match "
              + Text.quote(target.selector())
              + " in "
              + target.namespace()
              + "; WATCHDOG_DELETE_POD_SELECTOR must match exactly one");
    }
    Pod pod =
        new Pod(
            target.namespace(),
            pods.getFirst().get("name").text(),
            pods.getFirst().get("uid").text());
    if (pods.getFirst().get("ownerReferences").items().isEmpty()) {
      throw new IOException(pod + " has no owner that would replace it");
    }
    return pod;
  }

  public void delete(Pod pod) throws IOException {
    var _ =
        api.send(
            "DELETE",
            path() + "/" + pod.name(),
            Json.object().with("preconditions", Json.object().with("uid", pod.uid())));
  }

  private String path() {
    return "/api/v1/namespaces/" + target.namespace() + "/pods";
  }
}
