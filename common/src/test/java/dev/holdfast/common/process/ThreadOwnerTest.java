package dev.holdfast.common.process;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ThreadOwnerTest {
  private final ThreadOwner owner = new ThreadOwner();

  @Test
  void theFirstThreadMayCheckAgain() {
    owner.check();
    assertThatCode(owner::check).doesNotThrowAnyException();
  }

  @Test
  void anotherThreadIsRefused() {
    owner.check();
    assertThatThrownBy(() -> onAnotherThread(owner::check))
        .hasCauseInstanceOf(IllegalStateException.class);
  }

  @Test
  void onlyTheOwnerMayRelease() {
    owner.check();
    assertThatThrownBy(() -> onAnotherThread(owner::release))
        .hasCauseInstanceOf(IllegalStateException.class);
  }

  @Test
  void afterAReleaseTheNextThreadBecomesTheOwner() {
    owner.check();
    owner.release();
    onAnotherThread(owner::check);
    assertThatThrownBy(owner::check).isInstanceOf(IllegalStateException.class);
  }

  private static void onAnotherThread(Runnable action) {
    CompletableFuture.runAsync(action, task -> new Thread(task).start()).join();
  }
}
