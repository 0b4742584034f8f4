package dev.holdfast.plugin.host;

import dev.holdfast.common.process.ThreadOwner;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * The host during one scan. Each read runs at most once, so all pools see the same values. Only the
 * thread that runs the scan may use it, so an allocator must not keep it.
 */
public final class HostView {
  private static final HostRead<String, List<String>> LISTING =
      HostRead.announced(path -> path, HostFiles::names);

  private final ThreadOwner thread = new ThreadOwner();
  private final Host host;
  private final HostFiles files;
  private final List<String> failures = new ArrayList<>();
  private final Map<Class<?>, Object> derived = new HashMap<>();
  private boolean needsRescan;

  HostView(Host host, HostFiles files) {
    this.host = host;
    this.files = files;
  }

  /** Returns nothing only if this read has never succeeded. */
  public <I, T> Optional<T> read(HostRead<I, T> read, I input) {
    thread.check();
    return host.read(new Host.Read<>(read, input), failures::add);
  }

  /** For a read that takes no input. */
  public <T> Optional<T> read(HostRead<String, T> read) {
    return read(read, "");
  }

  /** The sorted names in a directory of sysfs. */
  public List<String> names(String path) {
    return read(LISTING, path).orElse(List.of());
  }

  /** Derives a value from reads once per scan, however many pools need it. */
  public <T> T once(Class<T> type, Function<HostView, T> derive) {
    thread.check();
    Object known = derived.get(type);
    T value = known == null ? derive.apply(this) : type.cast(known);
    derived.put(type, value);
    return value;
  }

  /**
   * Returns {@code compute(input)}, which must be a pure function. The result is reused for as long
   * as every scan passes an equal input under this key.
   */
  public <I, T> T cached(Object key, I input, Function<I, T> compute) {
    thread.check();
    return host.cached(key, input, compute);
  }

  /** Marks this scan as using something that changes with no uevent, such as a bond's members. */
  public void requestRescan() {
    needsRescan = true;
  }

  /** Whether this scan's results hold for as long as {@link Host#pollUnchanged} does. */
  public boolean isConclusive() {
    return !needsRescan && failures.isEmpty();
  }

  /** For an allocator, which looks paths up at the time of the call. */
  public HostFiles files() {
    return files;
  }

  /** A message for each read that failed. */
  public List<String> failedReads() {
    return List.copyOf(failures);
  }
}
