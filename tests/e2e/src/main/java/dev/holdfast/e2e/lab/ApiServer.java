package dev.holdfast.e2e.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.testkit.Unchecked;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;

/**
 * The lab's API server, through the socket of {@code kubectl proxy}. Tests poll with this, because
 * a kubectl process for each poll would take more CPU than the cluster does.
 */
public record ApiServer(Path socket) {
  public JsonValue get(String path) {
    return Unchecked.get(() -> Json.parse(text(path)));
  }

  public List<JsonValue> list(String path) {
    return get(path).get("items").items();
  }

  public String text(String path) {
    return send("GET", path, "");
  }

  /** Throws unless the request succeeds. The body of a PATCH is a merge patch. */
  @CanIgnoreReturnValue
  public String send(String method, String path, String json) {
    // With HTTP/1.0 the reply is not chunked, and ends with the connection.
    String request =
        "%s %s HTTP/1.0\r\nHost: localhost\r\nContent-Type: application/%s\r\nContent-Length: %d\r\n\r\n%s"
            .formatted(
                method,
                path,
                method.equals("PATCH") ? "merge-patch+json" : "json",
                json.getBytes(UTF_8).length,
                json);
    String reply =
        Unchecked.get(() -> {
          try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            Channels.newOutputStream(channel).write(request.getBytes(UTF_8));
            return new String(Channels.newInputStream(channel).readAllBytes(), UTF_8);
          }
        });
    if (!reply.startsWith("HTTP/1.0 2")) {
      throw new IllegalStateException(method + " " + path + " failed: " + reply);
    }
    return reply.substring(reply.indexOf("\r\n\r\n") + 4);
  }
}
