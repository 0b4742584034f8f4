package dev.holdfast.common.rpc;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class UnixRpcTest {
  @AutoClose private final UnixRpc rpc = new UnixRpc();

  @Test
  void theCheckForTheLoopPassesOnlyThere() {
    assertThatCode(() -> onLoop(rpc::checkOnLoop)).doesNotThrowAnyException();
    assertThatThrownBy(rpc::checkOnLoop).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void theCheckBeforeBlockingFailsOnlyOnTheLoop() {
    assertThatCode(rpc::checkOffLoop).doesNotThrowAnyException();
    assertThatThrownBy(() -> onLoop(rpc::checkOffLoop))
        .hasCauseInstanceOf(IllegalStateException.class);
  }

  private void onLoop(Runnable task) {
    CompletableFuture.runAsync(task, rpc.loop()).join();
  }
}
