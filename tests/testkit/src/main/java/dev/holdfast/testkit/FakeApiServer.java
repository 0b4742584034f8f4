package dev.holdfast.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * As much of an API server as the watchdog uses, over HTTPS on loopback: one Node, events, pods,
 * DRA objects and a DaemonSet. It sends no bookmarks, as on a cluster where no Node changes.
 */
public final class FakeApiServer implements AutoCloseable {
  public static final String NODE = "node-1";
  private static final String END = "end";
  private static final char[] PASSWORD = "changeit".toCharArray();
  private static @Nullable KeyStore sharedKeys;

  private final Path account;
  private volatile HttpsServer server;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(Thread.ofPlatform().daemon().factory());
  private final List<BlockingQueue<String>> watches = new CopyOnWriteArrayList<>();
  private final Map<String, String> capacities = new ConcurrentHashMap<>();
  private final Map<String, Map<String, Object>> events =
      Collections.synchronizedMap(new LinkedHashMap<>());
  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final List<String> dryRuns = new CopyOnWriteArrayList<>();
  private volatile String forbidden = "";
  private final Instant readySince = Instant.now().truncatedTo(ChronoUnit.SECONDS);
  private final List<Object> pods = new CopyOnWriteArrayList<>();
  private final Map<String, String> labels = new ConcurrentHashMap<>();
  private final Map<String, String> annotations = new ConcurrentHashMap<>();
  private final Map<String, String> allocatable = new ConcurrentHashMap<>();
  private final AtomicInteger version = new AtomicInteger(1);
  private volatile JsonValue condition = JsonValue.ABSENT;
  private volatile String token = "";
  private volatile boolean down;
  private final Queue<Refusal> refusals = new ConcurrentLinkedQueue<>();
  private final Queue<Runnable> beforePatches = new ConcurrentLinkedQueue<>();
  private final List<JsonValue> conditionHistory = new CopyOnWriteArrayList<>();
  private final List<Map<String, String>> allocatableWrites = new CopyOnWriteArrayList<>();
  private final Map<String, String> fixedReplies = new ConcurrentHashMap<>();
  private volatile boolean daemonSetGone;
  private final Map<String, DraObjects> draObjects = new ConcurrentHashMap<>();

  private record Refusal(String request, int code, String retryAfter) {}

  /** Writes a service account's token and ca.crt into {@code account}. */
  public FakeApiServer(Path account) {
    this.account = account;
    server = listen(0, Unchecked.get(() -> sharedKeys(account)));
    rotateToken();
  }

  /** The variables that lead a watchdog here. */
  public Map<String, String> variables() {
    return Map.of(
        "KUBERNETES_SERVICE_HOST",
        "127.0.0.1",
        "KUBERNETES_SERVICE_PORT",
        Integer.toString(server.getAddress().getPort()),
        "WATCHDOG_SERVICE_ACCOUNT_DIR",
        account.toString(),
        "WATCHDOG_WRITE_SPREAD",
        "10ms",
        "NODE_NAME",
        NODE);
  }

  public void setAllocatable(String resource, String quantity) {
    allocatable.put(resource, quantity);
    nodeChanged();
  }

  /** As when devices are Unhealthy. Without this, the capacity is the allocatable. */
  public void setCapacity(String resource, String quantity) {
    capacities.put(resource, quantity);
    nodeChanged();
  }

  public String allocatable(String resource) {
    return allocatable.getOrDefault(resource, "");
  }

  /** What each patch of the allocatable has set. */
  public List<Map<String, String>> allocatableWrites() {
    return List.copyOf(allocatableWrites);
  }

  public void label(String key, String value) {
    labels.put(key, value);
    nodeChanged();
  }

  public void annotate(String key, String value) {
    annotations.put(key, value);
    nodeChanged();
  }

  public void addPod(String name) {
    pods.add(
        Json.object()
            .with(
                "metadata",
                Json.object()
                    .with("name", name)
                    .with("uid", "uid-" + name)
                    .with("ownerReferences", List.of(Json.object().with("kind", "DaemonSet")))));
  }

  public DraObjects slices() {
    return objects("resourceslices");
  }

  public DraObjects deviceClasses() {
    return objects("deviceclasses");
  }

  /** From now on only the new token is accepted, and open watches end. */
  public void rotateToken() {
    token = UUID.randomUUID().toString();
    Unchecked.run(() -> AtomicFiles.replace(account.resolve("token"), token, "rw-------", false));
    tellWatches(END);
  }

  public void setDown(boolean down) {
    this.down = down;
    tellWatches(END);
  }

  /** Ends the watches with 410, as after a compaction. */
  public void expireWatches() {
    tellWatches(
        Json.compact(
            Json.object()
                .with("type", "ERROR")
                .with(
                    "object",
                    Json.object()
                        .with("apiVersion", "v1")
                        .with("kind", "Status")
                        .with("status", "Failure")
                        .with("reason", "Expired")
                        .with("code", 410))));
    tellWatches(END);
  }

  /** Leaves the open watches connected, and never writes to them again. */
  public void abandonWatches() {
    watches.clear();
  }

  public int openWatches() {
    return watches.size();
  }

  /** From now on every request that contains this text gets 403. An empty text ends that. */
  public void forbid(String request) {
    forbidden = request;
  }

  /** Makes the pod's token invalid. Open watches go on, as they do on a real server. */
  public void revokeToken() {
    token = UUID.randomUUID().toString();
  }

  public List<String> dryRuns() {
    return List.copyOf(dryRuns);
  }

  /** Each as "METHOD path?query", without the dry runs. */
  public List<String> requests() {
    return List.copyOf(requests);
  }

  public List<JsonValue> events() {
    synchronized (events) {
      return events.values().stream().map(event -> new JsonValue(new HashMap<>(event))).toList();
    }
  }

  public List<String> reasons() {
    return events().stream().map(event -> event.get("reason").text()).toList();
  }

  public void expireEvents() {
    events.clear();
  }

  public JsonValue condition() {
    return condition;
  }

  /** Every state that the condition has had, with an absent value for a removal. */
  public List<JsonValue> conditionHistory() {
    return List.copyOf(conditionHistory);
  }

  /** Writes the condition as another client would. */
  public void setCondition(String status, String reason, String message) {
    changeCondition(
        new JsonValue(
            Json.object()
                .with("type", "DevicePluginProblem")
                .with("status", status)
                .with("reason", reason)
                .with("message", message)));
  }

  /** Runs this once, after the next patch of the Node has been sent and before it is applied. */
  public void beforeNextPatch(Runnable action) {
    beforePatches.add(action);
  }

  /** Refuses one request that contains this text. An empty {@code retryAfter} sends no header. */
  public void refuseNext(String request, int code, String retryAfter) {
    refusals.add(new Refusal(request, code, retryAfter));
  }

  /** Answers every request for this path with this JSON. */
  public void put(String path, String json) {
    fixedReplies.put(path, json);
  }

  /** Until this is called, a deleted DaemonSet waits for its pods. */
  public void finishDaemonSetDeletion() {
    daemonSetGone = true;
  }

  /** Restarts on the same port with a certificate that only the new ca.crt accepts. */
  public void rotateAuthority() {
    KeyStore keys = Unchecked.get(() -> generateKeys(account));
    int port = server.getAddress().getPort();
    server.stop(0);
    tellWatches(END);
    server = listen(port, keys);
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private HttpsServer listen(int port, KeyStore keys) {
    return Unchecked.get(() -> {
      SSLContext tls = publishCertificate(keys, Files.createDirectories(account));
      HttpsServer https =
          HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
      https.setHttpsConfigurator(new HttpsConfigurator(tls));
      https.createContext("/", this::answer);
      https.setExecutor(threads);
      https.start();
      return https;
    });
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      String method = exchange.getRequestMethod();
      String path = exchange.getRequestURI().getPath();
      String query = Objects.requireNonNullElse(exchange.getRequestURI().getQuery(), "");
      String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      String request = method + " " + path + "?" + query;
      boolean dryRun = query.contains("dryRun=All");
      (dryRun ? dryRuns : requests).add(request);
      Refusal refusal = dryRun ? null : refusals.peek();
      if (refusal != null && request.contains(refusal.request()) && refusals.remove(refusal)) {
        if (!refusal.retryAfter().isEmpty()) {
          exchange.getResponseHeaders().set("Retry-After", refusal.retryAfter());
        }
        reply(exchange, refusal.code(), Json.object().with("message", "refused"));
      } else if (down
          || !("Bearer " + token).equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
        reply(exchange, down ? 503 : 401, Json.object().with("message", "not now"));
      } else if (!forbidden.isEmpty() && request.contains(forbidden)) {
        reply(exchange, 403, Json.object().with("message", "forbidden"));
      } else if (dryRun) {
        reply(exchange, 200, Json.object());
      } else if (fixedReplies.containsKey(path)) {
        reply(exchange, 200, requireNonNull(Json.parse(fixedReplies.getOrDefault(path, "")).raw()));
      } else if (path.contains("/events")) {
        event(exchange, path, Json.parse(body));
      } else if (path.contains("/resource.k8s.io/")) {
        DraObjects kind = objects(path.substring(path.lastIndexOf('/') + 1));
        if (query.contains("watch=true")) {
          stream(exchange, kind.watch(), kind.watches);
        } else {
          reply(exchange, 200, Json.object().with("items", kind.list()));
        }
      } else if (path.contains("/pods")) {
        reply(exchange, 200, Json.object().with("items", pods));
      } else if (path.contains("/daemonsets/")) {
        reply(exchange, daemonSetGone ? 404 : 200, Json.object().with("kind", "DaemonSet"));
      } else if (method.equals("PATCH")) {
        Optional.ofNullable(beforePatches.poll()).ifPresent(Runnable::run);
        if (patchNode(Json.parse(body))) {
          reply(exchange, 200, node());
        } else {
          reply(exchange, 409, Json.object().with("message", "the object has been modified"));
        }
      } else if (query.contains("watch=true")) {
        watch(exchange, query);
      } else {
        reply(
            exchange,
            200,
            Json.object()
                .with("metadata", Json.object().with("resourceVersion", version.toString()))
                .with("items", List.of(node())));
      }
    }
  }

  /** Returns whether the patch was applied: one that names another version of the Node is not. */
  private synchronized boolean patchNode(JsonValue patch) {
    JsonValue expected = patch.get("metadata", "resourceVersion");
    if (expected.isPresent() && !expected.text().equals(version.toString())) {
      return false;
    }
    if (patch.get("status", "allocatable").isPresent()) {
      allocatableWrites.add(patch.get("status", "allocatable").textFields());
      allocatable.putAll(allocatableWrites.getLast());
      nodeChanged();
      return true;
    }
    JsonValue entry = patch.get("status", "conditions").items().getFirst();
    Map<String, String> merged = new HashMap<>(condition.textFields());
    merged.putAll(entry.textFields());
    changeCondition(entry.get("$patch").isPresent() ? JsonValue.ABSENT : new JsonValue(merged));
    return true;
  }

  private Map<String, String> capacity() {
    Map<String, String> all = new HashMap<>(allocatable);
    all.putAll(capacities);
    return all;
  }

  private synchronized void changeCondition(JsonValue next) {
    condition = next;
    conditionHistory.add(next);
    nodeChanged();
  }

  private void event(HttpExchange exchange, String path, JsonValue body) throws IOException {
    boolean create = path.endsWith("/events");
    String name =
        create ? body.get("metadata", "name").text() : path.substring(path.lastIndexOf('/') + 1);
    if (create == events.containsKey(name)) {
      reply(exchange, create ? 409 : 404, Json.object().with("message", name));
      return;
    }
    synchronized (events) {
      Map<String, Object> event = events.computeIfAbsent(name, _ -> new HashMap<>());
      body.fields().forEach((key, value) -> event.put(key, requireNonNull(value.raw())));
    }
    reply(exchange, create ? 201 : 200, Json.object().with("fromTheFuture", true));
  }

  private void watch(HttpExchange exchange, String query) throws IOException {
    BlockingQueue<String> lines = new LinkedBlockingQueue<>();
    watches.add(lines);
    if (!List.of(query.split("&", -1)).contains("resourceVersion=" + version)) {
      lines.add(modified());
    }
    stream(exchange, lines, watches);
  }

  private DraObjects objects(String kind) {
    return draObjects.computeIfAbsent(kind, _ -> new DraObjects());
  }

  private static void stream(
      HttpExchange exchange, BlockingQueue<String> lines, List<BlockingQueue<String>> watches)
      throws IOException {
    try {
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().flush();
      for (String line = lines.take(); !line.equals(END); line = lines.take()) {
        exchange.getResponseBody().write((line + "\n").getBytes(UTF_8));
        exchange.getResponseBody().flush();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      watches.remove(lines);
    }
  }

  private synchronized void nodeChanged() {
    version.incrementAndGet();
    tellWatches(modified());
  }

  private String modified() {
    return Json.compact(Json.object().with("type", "MODIFIED").with("object", node()));
  }

  private void tellWatches(String line) {
    watches.forEach(lines -> lines.add(line));
  }

  /** With fields that no Kubernetes has, as a later one's Node will. */
  private synchronized Object node() {
    List<Object> conditions =
        new ArrayList<>(
            List.of(
                Json.object()
                    .with("type", "Ready")
                    .with("status", "True")
                    .with("lastTransitionTime", readySince)
                    .with("fromTheFuture", 1)));
    if (condition.isPresent()) {
      conditions.add(condition);
    }
    return Json.object()
        .with("kind", "Node")
        .with("apiVersion", "v1")
        .with(
            "metadata",
            Json.object()
                .with("name", NODE)
                .with("uid", "uid-of-" + NODE)
                .with("resourceVersion", version.toString())
                .with("labels", labels)
                .with("annotations", annotations)
                .with("fromTheFuture", List.of()))
        .with(
            "status",
            Json.object()
                .with("allocatable", allocatable)
                .with("capacity", capacity())
                .with("conditions", conditions)
                .with("fromTheFuture", Map.of()));
  }

  private static void reply(HttpExchange exchange, int code, Object json) throws IOException {
    byte[] body = Json.compact(json).getBytes(UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(code, body.length);
    exchange.getResponseBody().write(body);
  }

  /** Starting keytool takes most of a second, so the servers in one JVM start with the same key. */
  private static synchronized KeyStore sharedKeys(Path directory) throws Exception {
    if (sharedKeys == null) {
      sharedKeys = generateKeys(directory);
    }
    return sharedKeys;
  }

  private static KeyStore generateKeys(Path directory) throws Exception {
    Path store = Files.createDirectories(directory).resolve("server.p12");
    Files.deleteIfExists(store);
    Process keytool =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin/keytool").toString(),
                "-J-XX:TieredStopAtLevel=1",
                "-genkeypair",
                "-alias",
                "server",
                "-keyalg",
                "RSA",
                "-keysize",
                "2048",
                "-dname",
                "CN=fake",
                "-ext",
                "san=ip:127.0.0.1",
                "-keystore",
                store.toString(),
                "-storepass",
                new String(PASSWORD))
            .redirectErrorStream(true)
            .start();
    String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    if (keytool.waitFor() != 0) {
      throw new IOException("keytool failed: " + output);
    }
    return KeyStore.getInstance(store.toFile(), PASSWORD);
  }

  /** Writes ca.crt, and returns the server's side of it. */
  private static SSLContext publishCertificate(KeyStore keys, Path directory) throws Exception {
    Files.writeString(
        directory.resolve("ca.crt"),
        "-----BEGIN CERTIFICATE-----\n"
            + Base64.getMimeEncoder().encodeToString(keys.getCertificate("server").getEncoded())
            + "\n-----END CERTIFICATE-----\n");
    KeyManagerFactory managers =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    managers.init(keys, PASSWORD);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(managers.getKeyManagers(), null, null);
    return context;
  }
}
