package dev.holdfast.plugin.core.model;

import dev.holdfast.common.text.Text;
import java.util.BitSet;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A set of CPUs, written as Linux writes one: {@code 3-8,12,16}. */
public final class CpuList {
  /** The highest CPU number that a kernel can be built for. */
  public static final int MAX_CPU = 8191;

  public static final CpuList NONE = new CpuList(new BitSet());

  private static final Pattern ITEM = Pattern.compile("([0-9]{1,9})(?:-([0-9]{1,9}))?");

  private final BitSet cpus;

  private CpuList(BitSet cpus) {
    this.cpus = cpus;
  }

  public static CpuList of(IntStream numbers) {
    BitSet cpus = new BitSet();
    numbers.forEach(cpus::set);
    return new CpuList(cpus);
  }

  /** Throws {@link IllegalArgumentException}, with a message for the user, if it is not a list. */
  public static CpuList parse(String text) {
    BitSet cpus = new BitSet();
    for (int start = 0; !text.isEmpty() && start <= text.length(); ) {
      int comma = text.indexOf(',', start);
      String item = text.substring(start, comma < 0 ? text.length() : comma);
      Matcher range = ITEM.matcher(item);
      if (!range.matches()) {
        throw new IllegalArgumentException(
            (item.isEmpty() ? "an item is empty" : Text.quote(item) + " is not a number or a range")
                + "; write numbers and ranges with commas and no spaces, as in \"3-8,12\"");
      }
      int first = Integer.parseInt(range.group(1));
      int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
      if (last < first) {
        throw new IllegalArgumentException(
            "the range " + item + " runs backwards; write " + last + "-" + first);
      }
      if (last > MAX_CPU) {
        throw new IllegalArgumentException(
            "there is no CPU " + last + "; use numbers up to " + MAX_CPU);
      }
      cpus.set(first, last + 1);
      start += item.length() + 1;
    }
    return new CpuList(cpus);
  }

  /** For text from another program, where what is not a list names no CPU. */
  public static CpuList parseOrNone(String text) {
    try {
      return parse(text);
    } catch (IllegalArgumentException e) {
      return NONE;
    }
  }

  /** Ascending. */
  public IntStream stream() {
    return cpus.stream();
  }

  public int size() {
    return cpus.cardinality();
  }

  public boolean isEmpty() {
    return cpus.isEmpty();
  }

  public boolean contains(int cpu) {
    return cpus.get(cpu);
  }

  public CpuList intersect(CpuList other) {
    BitSet result = (BitSet) cpus.clone();
    result.and(other.cpus);
    return new CpuList(result);
  }

  public CpuList union(CpuList other) {
    return of(IntStream.concat(stream(), other.stream()));
  }

  public CpuList without(CpuList other) {
    BitSet result = (BitSet) cpus.clone();
    result.andNot(other.cpus);
    return new CpuList(result);
  }

  /** "CPU 4" or "CPUs 4-7", short enough for a message. */
  public String describe() {
    return (size() == 1 ? "CPU " : "CPUs ") + Text.shorten(toString(), 100);
  }

  /** The canonical form, in which every run of two or more is a range. */
  @Override
  public String toString() {
    StringJoiner items = new StringJoiner(",");
    for (int first = cpus.nextSetBit(0); first >= 0; ) {
      int last = cpus.nextClearBit(first) - 1;
      items.add(first == last ? Integer.toString(first) : first + "-" + last);
      first = cpus.nextSetBit(last + 1);
    }
    return items.toString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CpuList list && cpus.equals(list.cpus);
  }

  @Override
  public int hashCode() {
    return cpus.hashCode();
  }
}
