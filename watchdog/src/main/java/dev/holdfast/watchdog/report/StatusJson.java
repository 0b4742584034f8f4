package dev.holdfast.watchdog.report;

import dev.holdfast.common.text.Json;
import dev.holdfast.watchdog.diagnose.Finding;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;

/** The status for scripts. Its keys are a public contract, and an unknown value is null. */
public final class StatusJson {
  private StatusJson() {}

  public static String render(StatusPage page) {
    Situation situation = page.situation();
    return Json.pretty(
        Json.object(
            "well", page.isWell(),
            "problems", page.problems(),
            "warnings", page.warnings(),
            "role",
                situation
                    .seen()
                    .status()
                    .map(status ->
                        status.getRole().name().replace("ROLE_", "").toLowerCase(Locale.ROOT)),
            "apiServerUp", situation.apiTrouble().isEmpty(),
            "paused", situation.isPaused(),
            "restartBudgetLeft", situation.budgetLeft(),
            "resources",
                situation.verdict().findings().stream()
                    .map(finding -> resource(page, finding))
                    .toList(),
            "configFiles",
                situation.configFiles().stream()
                    .map(file ->
                        Json.object(
                            "name",
                            file.getName(),
                            "errors",
                            file.getErrorsList(),
                            "servingLastGood",
                            file.getServingLastGood()))
                    .toList(),
            "repairs",
                page.repairs().stream()
                    .map(repair ->
                        Json.object(
                            "time",
                            repair.at().truncatedTo(ChronoUnit.MILLIS),
                            "resource",
                            repair.resource(),
                            "cause",
                            repair.cause(),
                            "action",
                            repair.action(),
                            "outcome",
                            repair.outcome(),
                            "millis",
                            repair.took().map(Duration::toMillis)))
                    .toList(),
            "holders",
                page.holdings()
                    .map(all ->
                        all.stream()
                            .map(holding ->
                                Json.object(
                                    "resource",
                                    holding.resource(),
                                    "pod",
                                    holding.pod(),
                                    "container",
                                    holding.container(),
                                    "ids",
                                    holding.ids()))
                            .toList())));
  }

  private static Object resource(StatusPage page, Finding finding) {
    Map<String, Object> json = Json.object("name", finding.resource());
    finding
        .counts()
        .byView()
        .forEach((view, count) -> json.put(view, count.stream().boxed().findFirst()));
    json.putAll(
        Json.object(
            "diagnosis",
            finding.symptom().label(),
            "message",
            finding.diagnosis(),
            "whyEmpty",
            page.whyEmpty(finding)));
    return json;
  }
}
