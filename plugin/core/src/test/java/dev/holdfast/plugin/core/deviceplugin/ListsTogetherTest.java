package dev.holdfast.plugin.core.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.testkit.VirtualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ListsTogetherTest {
  private final VirtualTime time = new VirtualTime();
  private final ListSender lists = new ListsTogether(() -> 3, new VirtualScheduler(time));
  private final List<String> sent = new ArrayList<>();

  @Test
  void noListGoesOutUntilTheKubeletHasOpenedEveryStream() {
    open("a", "first");
    open("b", "first");
    assertThat(sent).isEmpty();
    open("c", "first");
    assertThat(sent).containsExactly("a", "b", "c");
  }

  @Test
  void aStreamThatDoesNotOpenHoldsTheOthersBackForHalfASecond() {
    open("a", "first");
    time.advance(Duration.ofMillis(499));
    open("b", "first");
    assertThat(sent).isEmpty();
    time.advance(Duration.ofMillis(1));
    assertThat(sent).containsExactly("a", "b");
    open("c", "first");
    assertThat(sent).containsExactly("a", "b", "c");
  }

  @Test
  void aRestartedKubeletIsWaitedForAnew() {
    open("a", "first");
    open("b", "first");
    time.advance(Duration.ofMillis(400));
    open("c", "second");
    time.advance(Duration.ofMillis(400));
    assertThat(sent).isEmpty();
    open("a", "second");
    open("b", "second");
    assertThat(sent).containsExactly("c", "a", "b");
  }

  @Test
  void aResourceThatHasBeenHandedOverSendsNoLateList() {
    lists.cancel(open("a", "first"));
    open("b", "first");
    time.advance(ListsTogether.LONGEST_WAIT);
    assertThat(sent).containsExactly("b");
  }

  @CanIgnoreReturnValue
  private ListSender.Stream open(String resource, String kubeletRun) {
    ListSender.Stream stream = new ListSender.Stream(resource, kubeletRun, _ -> sent.add(resource));
    lists.send(stream, new DeviceList(new Devices.Numbered(1, 0)));
    return stream;
  }
}
