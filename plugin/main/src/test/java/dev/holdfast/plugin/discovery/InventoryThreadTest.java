package dev.holdfast.plugin.discovery;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.plugin.InventoryFixture;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InventoryThreadTest {
  @Test
  void refusesACallFromASecondThread(@TempDir Path root) {
    try (InventoryFixture fixture = new InventoryFixture(root)) {
      fixture.start();
      assertThatThrownBy(CompletableFuture.runAsync(fixture::scan)::join)
          .hasCauseInstanceOf(IllegalStateException.class)
          .hasMessageContaining("owned by");
    }
  }
}
