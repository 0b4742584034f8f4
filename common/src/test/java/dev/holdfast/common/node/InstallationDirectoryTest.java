package dev.holdfast.common.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.process.Environment;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class InstallationDirectoryTest {
  @TempDir Path node;

  @Test
  void theFirstInstallationKeepsTheSharedDirectoryAndTheNextGetsItsOwn() {
    for (int start = 0; start < 2; start++) {
      assertThat(directoryOf("first")).isEqualTo(node.resolve("state"));
      assertThat(directoryOf("second")).isEqualTo(node.resolve("state/releases/ns_second"));
    }
    assertThat(node.resolve("state/first-release.v1")).isSymbolicLink();
  }

  @Test
  void aInstallationThatMadeNoLinkKeepsItsStateThoughAnotherComesBeforeItsUpgrade()
      throws IOException {
    try (ServerSocketChannel _ =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(node.resolve(SocketNames.ours("0123abcd", 1))))) {
      assertThat(directoryOf("second", "ns/first-aaaaa", "ns/second-bbbbb"))
          .isEqualTo(node.resolve("state/releases/ns_second"));
      assertThat(directoryOf("first", "ns/first-aaaaa", "ns/first-ccccc", "ns/second-bbbbb"))
          .isEqualTo(node.resolve("state"));
    }
  }

  @Test
  void aNameThatCouldLeaveTheDirectoryIsRefused() {
    Environment environment = new Environment(Map.of("HOLDFAST_RELEASE", "../../etc"));
    assertThat(Installation.from(environment)).isEmpty();
    assertThat(environment.faults())
        .singleElement()
        .asString()
        .contains("HOLDFAST_RELEASE", "namespace/name");
  }

  private Path directoryOf(String name, String... pods) {
    return InstallationDirectory.of(
            new NodePaths(
                node, node, node, node.resolve("state"), Optional.of(new Installation("ns", name))),
            () -> List.of(pods))
        .path();
  }
}
