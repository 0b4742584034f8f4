package dev.holdfast.watchdog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.process.Environment;
import dev.holdfast.watchdog.alarm.PodSelector;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ThirdPartySettingsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          WATCHDOG_RECONNECT   | a.io/b                        | RESOURCE=SOCKET
          WATCHDOG_RECONNECT   | a.io/b=                       | RESOURCE=SOCKET
          WATCHDOG_RECONNECT   | a.io/b=/var/lib/b.sock        | without a path
          WATCHDOG_RECONNECT   | b=b.sock                      | domain/name
          WATCHDOG_RECONNECT   | a.io/b=b[.sock                | the glob is not valid
          WATCHDOG_RECONNECT   | a.io/b=b.sock,a.io/b=registry | has an entry already
          WATCHDOG_RECONNECT   | dra:a.io=registry             | name it in WATCHDOG_EXPECT
          WATCHDOG_DELETE_PODS | a.io/b=app=b                  | RESOURCE=NAMESPACE/SELECTOR
          WATCHDOG_DELETE_PODS | a.io/b=ns/                    | RESOURCE=NAMESPACE/SELECTOR
          WATCHDOG_DELETE_PODS | a.io/b=../a=b                 | RESOURCE=NAMESPACE/SELECTOR
          WATCHDOG_DELETE_PODS | a.io/b=ns/a=b,a.io/c=ns/a=c   | with ; between entries
          WATCHDOG_DELETE_PODS | a.io/b=ns/a;a.io/b=ns/c       | has an entry already
          WATCHDOG_DELETE_PODS | dra:a.io=ns/a=b               | add it to WATCHDOG_EXPECT
          WATCHDOG_EXPECT      | dra:a.io/gpu=2                | the driver's name
          WATCHDOG_EXPECT      | dra:                          | the driver's name
          """)
  void aMistakeIsNamedWithItsRemedy(String variable, String value, String advice) {
    Environment environment = new Environment(Map.of(variable, value));
    var _ = Settings.from(environment);
    assertThat(environment.faults()).singleElement().asString().contains(variable, advice);
  }

  @ParameterizedTest
  @CsvSource({"other, a.io/named a.io/reconnected dra:a.io", "holdfast, a.io/reconnected dra:a.io"})
  void thePairOfVariablesCoversOtherVendorsResourcesThatHaveNoEntry(String plugin, String covered) {
    Environment environment =
        new Environment(
            Map.of(
                "WATCHDOG_PLUGIN", plugin,
                "WATCHDOG_EXPECT", "a.io/named=1, dra:a.io",
                "WATCHDOG_RECONNECT", "a.io/reconnected=gdp-YQ==-*.sock\r\n a.io/own=registry,",
                "WATCHDOG_DELETE_PODS", " a.io/own = x/app.kubernetes.io/name=b,c in (d,e);",
                "WATCHDOG_DELETE_POD_NAMESPACE", "y",
                "WATCHDOG_DELETE_POD_SELECTOR", "f=g"));
    Map<String, PodSelector> expected = new HashMap<>();
    expected.put("a.io/own", new PodSelector("x", "app.kubernetes.io/name=b,c in (d,e)"));
    Stream.of(covered.split(" ", -1))
        .forEach(name -> expected.put(name, new PodSelector("y", "f=g")));
    assertThat(Settings.from(environment).thirdParty().deletePod()).isEqualTo(expected);
    assertThat(environment.faults()).isEmpty();
  }
}
