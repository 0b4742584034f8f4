package dev.holdfast.plugin.family.sriov;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.host.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * Asks Intel's {@code ddptool} which DDP package a port has loaded, and caches the answers as
 * {@link Host} caches its reads. It runs one process at a time, on a worker, and for each port once
 * a minute at most. Only the inventory's thread may call it.
 */
public final class DdpTool {
  /** How long a scan waits for a port's first answer. */
  public static final Duration TIMEOUT = Duration.ofSeconds(2);

  static final Duration REFRESH = Duration.ofMinutes(1);

  private static final Duration TIME_LIMIT = Duration.ofSeconds(10);
  private static final int MAX_OUTPUT = 1 << 16;
  private static final String INTEL = "8086";

  sealed interface Outcome {}

  /** {@code profile} is empty where none is loaded. */
  record Loaded(String profile) implements Outcome {}

  record Pending() implements Outcome {}

  record Failed(String why) implements Outcome {}

  private record Run(Instant at, CompletableFuture<Outcome> result, Outcome before) {
    /** One failed run does not undo a good answer. */
    Outcome outcome() {
      Outcome now = result.getNow(before);
      return now instanceof Failed && before instanceof Loaded ? before : now;
    }
  }

  private final String searchPath;
  private final InstantSource clock;
  private final Duration timeout;
  private final Map<String, Run> runs = new HashMap<>();
  private final Executor worker =
      new ThreadPoolExecutor(
          0,
          1,
          1,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          Thread.ofPlatform().name("ddptool").daemon().factory());

  public DdpTool(String searchPath, InstantSource clock, Duration timeout) {
    this.searchPath = searchPath;
    this.clock = clock;
    this.timeout = timeout;
  }

  Outcome profileOf(Candidate device) {
    if (!device.pci().vendor().equals(INTEL)) {
      return new Loaded("");
    }
    // The package is loaded into the adapter, so one VF answers for all VFs of its PF.
    String port = device.port().id().key();
    Run last = runs.get(port);
    if (last != null
        && !(last.result().isDone() && Durations.elapsed(last.at(), REFRESH, clock.instant()))) {
      return last.outcome();
    }
    boolean idle = runs.values().stream().allMatch(run -> run.result().isDone());
    Run run =
        new Run(
            clock.instant(),
            CompletableFuture.supplyAsync(() -> ask(device.id()), worker),
            last == null ? new Pending() : last.outcome());
    runs.put(port, run);
    if (last == null && idle) {
      run.result()
          .copy()
          .completeOnTimeout(new Pending(), timeout.toNanos(), TimeUnit.NANOSECONDS)
          .join();
    }
    return run.outcome();
  }

  private Outcome ask(String address) {
    Optional<Path> tool =
        Stream.of(searchPath.split(":", -1))
            .filter(directory -> !directory.isEmpty())
            .map(directory -> Path.of(directory, "ddptool"))
            .filter(Files::isExecutable)
            .findFirst();
    if (tool.isEmpty()) {
      return new Failed("ddptool is not on the PATH; add it to the image, or select by pfNames");
    }
    try {
      JsonValue inventory = Json.parse(output(tool.get(), address)).get("DDPInventory");
      if (!inventory.isPresent()) {
        throw new IOException("its output has no DDPInventory");
      }
      return new Loaded(inventory.get("DDPpackage", "name").text());
    } catch (IOException | ExecutionException | InterruptedException | RuntimeException e) {
      return new Failed(
          "\"ddptool -l -a -j -s "
              + address
              + "\" gave no usable answer ("
              + Text.shorten(Text.cause(e), 100)
              + "); try it in the plugin's container, or select by pfNames");
    }
  }

  private static String output(Path tool, String address)
      throws IOException, ExecutionException, InterruptedException {
    Process process =
        new ProcessBuilder(tool.toString(), "-l", "-a", "-j", "-s", address)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    // A read from a pipe has no timeout and cannot be interrupted, so it gets a thread.
    FutureTask<byte[]> read =
        new FutureTask<>(() -> process.getInputStream().readNBytes(MAX_OUTPUT));
    Thread.ofPlatform().name("ddptool-output").daemon().start(read);
    try {
      return new String(read.get(TIME_LIMIT.toNanos(), TimeUnit.NANOSECONDS), UTF_8);
    } catch (TimeoutException e) {
      throw new IOException("it did not end within " + Durations.format(TIME_LIMIT));
    } finally {
      // A wrapper script's children would keep the pipe open, and with it the thread.
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }
}
