package dev.holdfast.plugin.nri;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.sun.management.ThreadMXBean;
import dev.holdfast.proto.nri.Container;
import dev.holdfast.proto.nri.ContainerRequest;
import dev.holdfast.proto.nri.SynchronizeRequest;
import dev.holdfast.testkit.FakeRuntime;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The invariant: any bytes from the runtime end in answers or an IOException, in bounded memory.
 */
class FramingTest {
  private static final int SEEDS = Integer.getInteger("holdfast.seeds", 20_000);

  private static final class Handler implements NriPlugin.Handler {
    final List<RuntimeContainer> seen = new ArrayList<>();

    @Override
    public RuntimeContainer.Filter filter() {
      return new RuntimeContainer.Filter("cpus.", Set.of("A"));
    }

    @Override
    public Map<String, CpuSettings> synchronize(List<RuntimeContainer> containers) {
      seen.addAll(containers);
      return Map.of("a", new CpuSettings("1", 0, 0));
    }

    @Override
    public CpuSettings create(RuntimeContainer container) {
      seen.add(container);
      return new CpuSettings("2", 5000, 100_000);
    }

    @Override
    public CpuSettings update(RuntimeContainer container, CpuSettings requested) {
      seen.add(container);
      return requested;
    }
  }

  private final Handler handler = new Handler();

  @Test
  void anySplitIntoFramesGivesTheSameAnswers() {
    byte[] expected =
        answersTo(new ByteArrayInputStream(inFrames(session(), new Random(0), 1 << 20)));
    assertThat(handler.seen)
        .hasSize(3)
        .containsOnly(
            new RuntimeContainer(
                "a",
                "main",
                new RuntimeContainer.Pod("default/a", "uid-a", false),
                true,
                Map.of("cpus.x", "1"),
                Set.of("A"),
                CpuSettings.NONE));
    for (int seed = 1; seed <= 200; seed++) {
      assertThat(answersTo(new ByteArrayInputStream(inFrames(session(), new Random(seed), 40))))
          .as("seed %d", seed)
          .isEqualTo(expected);
    }
  }

  @Test
  void damagedInputEndsInAnErrorAndTakesLittleMemory() {
    ThreadMXBean memory = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    byte[] calls = session();
    // The first run loads classes.
    var _ = answersTo(new ByteArrayInputStream(inFrames(calls, new Random(0), 100)));
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      byte[] input =
          random.nextInt(4) == 0
              ? damage(inFrames(calls, random, 100), random)
              : inFrames(damage(calls, random), random, 100);
      long before = memory.getCurrentThreadAllocatedBytes();
      var _ = answersTo(new ByteArrayInputStream(input));
      assertThat(memory.getCurrentThreadAllocatedBytes() - before)
          .as("bytes allocated for seed %d", seed)
          .isLessThan(4 << 20);
    }
    assertThat(handler.seen.size())
        .as("containers that still came through")
        .isBetween(SEEDS / 2, SEEDS * 5 / 2);
  }

  @Test
  void aSynchronizeThatNeverEndsIsCutOff() {
    byte[] part =
        FakeRuntime.frame(
            1,
            "Synchronize",
            SynchronizeRequest.newBuilder()
                .addContainers(FakeRuntime.container("a"))
                .setMore(true)
                .build());
    InputStream endless =
        new SequenceInputStream(
            Collections.enumeration(
                Stream.generate(() -> new ByteArrayInputStream(part)).limit(50_000).toList()));
    assertThatThrownBy(new NriPlugin(endless, OutputStream.nullOutputStream(), handler)::register)
        .hasMessageContaining("more containers than fit");
  }

  @Test
  void anOversizedContainerCostsOnlyItself() {
    SynchronizeRequest request =
        SynchronizeRequest.newBuilder()
            .addPods(FakeRuntime.pod("a"))
            .addContainers(FakeRuntime.container("a").setId("large").addEnv("x".repeat(3 << 20)))
            .addContainers(
                FakeRuntime.container("a")
                    .addEnvBytes(ByteString.copyFrom(new byte[] {'A', '=', -1})))
            .build();
    var _ = answersTo(new ByteArrayInputStream(FakeRuntime.frame(1, "Synchronize", request)));
    assertThat(handler.seen).extracting(RuntimeContainer::id).containsExactly("a");
  }

  private byte[] answersTo(InputStream input) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    NriPlugin plugin = new NriPlugin(input, out, handler);
    try {
      plugin.register();
      plugin.serve();
    } catch (IOException expected) {
      // At the latest, the input ends.
    }
    return out.toByteArray();
  }

  /** The runtime's calls, without the outer frames. */
  private static byte[] session() {
    Container container =
        FakeRuntime.container("a")
            .addEnv("A=1")
            .addEnv("SECRET=2")
            .putAnnotations("cpus.x", "1")
            .putAnnotations("other", "2")
            .build();
    ContainerRequest request =
        ContainerRequest.newBuilder()
            .setPod(FakeRuntime.pod("a"))
            .setContainer(container)
            .setResources(FakeRuntime.resources("3", 1))
            .build();
    ByteArrayOutputStream calls = new ByteArrayOutputStream();
    Stream.of(
            FakeRuntime.frame(1, "Configure", ContainerRequest.getDefaultInstance()),
            FakeRuntime.frame(
                3,
                "Synchronize",
                SynchronizeRequest.newBuilder()
                    .addPods(FakeRuntime.pod("a"))
                    .setMore(true)
                    .build()),
            FakeRuntime.frame(
                5, "Synchronize", SynchronizeRequest.newBuilder().addContainers(container).build()),
            FakeRuntime.frame(7, "CreateContainer", request),
            FakeRuntime.frame(9, "PostStartContainer", request),
            FakeRuntime.frame(11, "UpdateContainer", request))
        .forEach(frame -> calls.write(frame, 8, frame.length - 8));
    return calls.toByteArray();
  }

  /** With empty frames, and frames of the other channel, in between. */
  private static byte[] inFrames(byte[] calls, Random random, int maxFrame) {
    ByteArrayOutputStream frames = new ByteArrayOutputStream();
    for (int at = 0; at < calls.length; ) {
      int length = Math.min(random.nextInt(maxFrame), calls.length - at);
      int channel = random.nextInt(5) == 0 ? 2 : 1;
      frames.writeBytes(
          ByteBuffer.allocate(8 + length)
              .putInt(channel)
              .putInt(length)
              .put(calls, at, length)
              .array());
      at += channel == 1 ? length : 0;
    }
    return frames.toByteArray();
  }

  private static byte[] damage(byte[] intact, Random random) {
    byte[] bytes = intact.clone();
    for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
      int at = random.nextInt(bytes.length);
      int end = Math.min(bytes.length, at + 1 + random.nextInt(6));
      switch (random.nextInt(4)) {
        case 0 -> Arrays.fill(bytes, at, end, (byte) -1);
        case 1 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
        case 2 -> System.arraycopy(intact, random.nextInt(bytes.length - 6), bytes, at, end - at);
        default -> IntStream.range(at, end).forEach(i -> bytes[i] = (byte) random.nextInt());
      }
    }
    return bytes;
  }
}
