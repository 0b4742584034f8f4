package dev.holdfast.watchdog.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.reflect.TypeToken;
import dev.holdfast.common.process.Launch;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import io.kubernetes.client.openapi.ApiClient;
import io.kubernetes.client.openapi.ApiException;
import io.kubernetes.client.openapi.JSON;
import io.kubernetes.client.openapi.Pair;
import io.kubernetes.client.util.Watch;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.reflect.Type;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import okhttp3.Call;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/**
 * Calls the API server through the official client. Objects stay untyped, because the client's
 * models throw on any field that a newer Kubernetes has added.
 */
public final class KubeApi {
  /** Where the API server is, and the directory with the pod's token and ca.crt. */
  public record Address(String url, Path serviceAccount) {}

  /** A request that changes something. */
  record Write(String method, String path, Object body) {}

  /** One event of a watch. */
  record Change(String type, JsonValue object) {}

  /** How a watch ended without a failure. */
  enum WatchEnd {
    CLOSED,
    /** The connection is dead, or no Node has changed and so the server sent no bookmark. */
    SILENT
  }

  /** How long silence may last before a connection is given up. */
  public record Timeouts(Duration ping, Duration watch) {
    public static final Timeouts DEFAULT =
        new Timeouts(Duration.ofSeconds(15), Duration.ofSeconds(90));
  }

  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);
  // A proxy's wrong header must not silence the watchdog for days.
  private static final Duration MAX_RETRY_AFTER = Duration.ofMinutes(5);
  private static final Type CHANGE =
      TypeToken.getParameterized(Watch.Response.class, Map.class).getType();

  private final ApiClient client;
  private final Address address;
  private byte @Nullable [] trustedCa;
  private volatile BiConsumer<Write, ApiFailure> failedWrites = (_, _) -> {};

  /**
   * Call this before the first watch. It replaces the client's Gson, which is global to the JVM and
   * would load all 768 model classes.
   */
  public static void disableTypedModels() {
    JSON.setGson(new Gson());
  }

  public KubeApi(Address address, Timeouts timeouts) throws IOException {
    this.address = address;
    client = new ApiClient().setBasePath(address.url());
    client.setUserAgent("holdfast-watchdog/" + Launch.version());
    reloadCa();
    // Pings find a half-open HTTP/2 connection; on HTTP/1.1 only the read timeout does.
    client.setHttpClient(
        client
            .getHttpClient()
            .newBuilder()
            .connectTimeout(Duration.ofSeconds(5))
            .pingInterval(timeouts.ping())
            .readTimeout(timeouts.watch())
            .build());
  }

  JsonValue get(String path, Map<String, String> query) throws ApiFailure {
    return execute(call("GET", path, query, "application/json", null));
  }

  void send(String method, String path, Object body) throws ApiFailure {
    Write write = new Write(method, path, body);
    try {
      send(write, Map.of());
    } catch (ApiFailure e) {
      failedWrites.accept(write, e);
      throw e;
    }
  }

  private void send(Write write, Map<String, String> query) throws ApiFailure {
    String type =
        write.method().equals("PATCH")
            ? "application/strategic-merge-patch+json"
            : "application/json";
    execute(
        call(
            write.method(), write.path(), query, type, Json.compact(write.body()).getBytes(UTF_8)));
  }

  /** Passes authentication, RBAC and admission as the write would, and stores nothing. */
  void dryRun(Write write) throws ApiFailure {
    send(write, Map.of("dryRun", "All"));
  }

  void onFailedWrite(BiConsumer<Write, ApiFailure> listener) {
    failedWrites = listener;
  }

  WatchEnd watch(String path, String fieldSelector, String version, Consumer<Change> changes)
      throws ApiFailure {
    Map<String, String> query =
        new HashMap<>(Map.of("watch", "true", "allowWatchBookmarks", "true"));
    query.putAll(Map.of("fieldSelector", fieldSelector, "resourceVersion", version));
    try (Watch<Map<String, Object>> watch =
        Watch.createWatch(client, call("GET", path, query, "application/json", null), CHANGE)) {
      for (Watch.Response<Map<String, Object>> event : watch) {
        if (event.object == null) {
          Integer code = event.status == null ? null : event.status.getCode();
          throw new ApiFailure(code == null ? 0 : code, "the server ended the watch with an error");
        }
        changes.accept(new Change(event.type, new JsonValue(event.object)));
      }
      return WatchEnd.CLOSED;
    } catch (ApiFailure e) {
      throw e;
    } catch (ApiException e) {
      throw e.getCode() == 0
          ? unanswered(e)
          : refused(
              e.getCode(),
              String.valueOf(e.getResponseBody()),
              Objects.requireNonNullElse(e.getResponseHeaders(), Map.of()));
    } catch (IOException | RuntimeException e) {
      if (e.getCause() instanceof SocketTimeoutException) {
        return WatchEnd.SILENT;
      }
      throw unanswered(e);
    }
  }

  /** Reads ca.crt each time, because it changes when the cluster's CA is rotated. */
  private synchronized void reloadCa() throws IOException {
    Path file = address.serviceAccount().resolve("ca.crt");
    byte[] current = Files.readAllBytes(file);
    if (!Arrays.equals(current, trustedCa)) {
      try {
        client.setSslCaCert(new ByteArrayInputStream(current));
      } catch (RuntimeException e) {
        throw new IOException(file + " holds no certificate");
      }
      trustedCa = current;
    }
  }

  private synchronized Call call(
      String method,
      String path,
      Map<String, String> query,
      String contentType,
      byte @Nullable [] body)
      throws ApiFailure {
    try {
      reloadCa();
    } catch (IOException e) {
      throw new ApiFailure(0, "cannot use the cluster's CA: " + Text.cause(e));
    }
    try {
      // Read each time, because the kubelet rotates it.
      String token = Files.readString(address.serviceAccount().resolve("token")).strip();
      Map<String, String> headers = new HashMap<>();
      headers.put("Authorization", "Bearer " + token);
      headers.put("Accept", "application/json");
      headers.put("Content-Type", contentType);
      List<Pair> parameters = new ArrayList<>();
      new TreeMap<>(query).forEach((name, value) -> parameters.add(new Pair(name, value)));
      return client.buildCall(
          null,
          path,
          method,
          parameters,
          new ArrayList<>(),
          body,
          headers,
          new HashMap<>(),
          new HashMap<>(),
          new String[0],
          null);
    } catch (IOException | ApiException | IllegalArgumentException e) {
      // Not the cause's own text, which for a malformed header would be the token.
      throw new ApiFailure(0, "cannot use the token in " + address.serviceAccount());
    }
  }

  private JsonValue execute(Call call) throws ApiFailure {
    call.timeout().timeout(REQUEST_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    try (Response response = call.execute()) {
      String body = response.body().string();
      if (!response.isSuccessful()) {
        throw refused(response.code(), body, response.headers().toMultimap());
      }
      return Json.parse(body);
    } catch (ApiFailure e) {
      throw e;
    } catch (IOException e) {
      throw unanswered(e);
    }
  }

  private ApiFailure unanswered(Exception e) {
    return new ApiFailure(0, "no answer from " + address.url() + " (" + Text.cause(e) + ")");
  }

  private static ApiFailure refused(int code, String body, Map<String, List<String>> headers) {
    String message;
    try {
      message = Json.parse(body).get("message").text();
    } catch (IOException e) {
      message = body;
    }
    return new ApiFailure(
        code,
        "the API server answered " + code + ": " + Text.shorten(message, 300),
        retryAfter(headers));
  }

  /** The API server gives seconds, never a date. */
  private static Duration retryAfter(Map<String, List<String>> headers) {
    return headers.getOrDefault("retry-after", List.of()).stream()
        .filter(seconds -> seconds.matches("[0-9]{1,9}"))
        .map(seconds -> Durations.min(Duration.ofSeconds(Long.parseLong(seconds)), MAX_RETRY_AFTER))
        .findFirst()
        .orElse(Duration.ZERO);
  }
}
