package dev.holdfast.plugin.core.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.core.model.AllocationPolicy;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.proto.deviceplugin.ContainerPreferredAllocationRequest;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PreferredDevicesTest {
  /** "a0" is a VF of the port "a". */
  private static Devices vfs(String ids) {
    return new Devices.Listed(
        Stream.of(ids.split(" "))
            .map(id ->
                new Device(
                    id,
                    true,
                    new Device.Attributes(
                        OptionalInt.empty(),
                        false,
                        Optional.of(id.substring(0, 1)),
                        OptionalInt.empty())))
            .toList());
  }

  /** Two NUMA nodes of four cores; CPU n and n + 8 share a core. */
  private static Devices cpus() {
    return new Devices.Listed(
        IntStream.range(0, 16)
            .mapToObj(cpu ->
                new Device(
                    Integer.toString(cpu),
                    true,
                    new Device.Attributes(
                        OptionalInt.of(cpu % 8 / 4),
                        false,
                        Optional.empty(),
                        OptionalInt.of(cpu % 8))))
            .toList());
  }

  private static List<String> choose(
      AllocationPolicy policy,
      Devices devices,
      Collection<String> free,
      List<String> required,
      int size) {
    return PreferredDevices.choose(
        policy,
        devices,
        ContainerPreferredAllocationRequest.newBuilder()
            .addAllAvailableIds(free)
            .addAllMustIncludeIds(required)
            .setSize(size)
            .build());
  }

  private static String inTurn(AllocationPolicy policy, Devices devices, String sizes) {
    Set<String> free = new HashSet<>(devices.list().stream().map(Device::id).toList());
    StringJoiner all = new StringJoiner(" / ");
    for (String size : sizes.split(" ", -1)) {
      List<String> chosen = choose(policy, devices, free, List.of(), Integer.parseInt(size));
      chosen.forEach(free::remove);
      all.add(String.join(" ", chosen));
    }
    return all.toString();
  }

  @ParameterizedTest
  @CsvSource({
    "SPREAD, 2 2 2 2, a0 b0 / a1 b1 / a2 b2 / a3 b3",
    "SPREAD, 1 1 1 3, a0 / b0 / a1 / b1 a2 b2",
    "PACKED, 2 2 2 2, a0 a1 / a2 a3 / b0 b1 / b2 b3",
    "PACKED, 3 2 1 1, a0 a1 a2 / b0 b1 / a3 / b2",
    "PACKED, 1 6, a0 / b0 b1 b2 b3 a1 a2"
  })
  void vfsGoByPort(AllocationPolicy policy, String sizes, String expected) {
    assertThat(inTurn(policy, vfs("a0 a1 a2 a3 b0 b1 b2 b3"), sizes)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "PACKED, 2 1 1 3, 0 8 / 1 / 9 / 2 10 3",
    "PACKED, 5 4, 0 8 1 9 2 / 4 12 5 13",
    "SPREAD, 2 2 1, 0 4 / 1 5 / 2",
    "SPREAD, 8 2, 0 4 1 5 2 6 3 7 / 8 12"
  })
  void cpusGoByNumaNodeAndCore(AllocationPolicy policy, String sizes, String expected) {
    assertThat(inTurn(policy, cpus(), sizes)).isEqualTo(expected);
  }

  @Test
  void anyRequestGetsAValidAnswerOnAsManyOrAsFewPortsAsPossible() {
    for (int seed = 0; seed < 3000; seed++) {
      Random random = new Random(seed);
      List<String> ids =
          random
              .ints(1 + random.nextInt(16), 0, 24)
              .distinct()
              .mapToObj(n -> "abcd".charAt(n / 6) + "" + n)
              .toList();
      List<String> free = ids.stream().filter(_ -> random.nextInt(4) > 0).toList();
      List<String> required = free.stream().filter(_ -> random.nextInt(12) == 0).toList();
      int size = required.size() + random.nextInt(8);
      for (AllocationPolicy policy : AllocationPolicy.values()) {
        List<String> chosen =
            choose(
                policy,
                vfs(String.join(" ", ids)),
                Stream.concat(free.stream(), Stream.of("gone")).toList(),
                required,
                size);
        assertThat(chosen)
            .as("seed %d", seed)
            .doesNotHaveDuplicates()
            .containsAll(required)
            .isSubsetOf(free)
            .hasSize(Math.min(size, free.size()));
        int expected =
            policy == AllocationPolicy.SPREAD
                ? Math.min(ports(free).size(), ports(required).size() + size - required.size())
                : fewestPorts(free, required, chosen.size());
        assertThat(ports(chosen)).as("%s, seed %d", policy, seed).hasSize(expected);
      }
    }
  }

  @Test
  void anAbsurdSizeIsAnswered() {
    assertThat(
            choose(
                AllocationPolicy.PACKED, vfs("a0 b0"), List.of("b0"), List.of(), Integer.MAX_VALUE))
        .containsExactly("b0");
    assertThat(choose(AllocationPolicy.SPREAD, Devices.none(), List.of("b0"), List.of(), -1))
        .isEmpty();
  }

  private static Set<Character> ports(List<String> ids) {
    return ids.stream().map(id -> id.charAt(0)).collect(Collectors.toSet());
  }

  /** Tries every set of ports. */
  private static int fewestPorts(List<String> free, List<String> required, int size) {
    return IntStream.range(0, 16)
        .filter(set -> {
          List<String> within =
              free.stream().filter(id -> (set >> (id.charAt(0) - 'a') & 1) == 1).toList();
          return within.size() >= size && within.containsAll(required);
        })
        .map(Integer::bitCount)
        .min()
        .orElseThrow();
  }
}
