package dev.holdfast.e2e.bench;

import java.util.List;
import java.util.Map;

/** Draws each recovery as a dot on a logarithmic time axis. */
final class Chart {
  private static final int LEFT = 250;
  private static final int DECADE = 130;
  private static final int ROW = 34;

  private Chart() {}

  static String svg(Map<String, Series> rows) {
    int bottom = 50 + ROW * rows.size();
    StringBuilder svg =
        new StringBuilder(
            """
            <svg xmlns="http://www.w3.org/2000/svg" width="780" height="%d" font-family="sans-serif" font-size="13" fill="#222">
            <rect width="100%%" height="100%%" fill="#fff"/>
            <text x="12" y="24" font-weight="bold">Time until the kubelet lists the devices again (each dot is one fault; the label is the median)</text>
            """
                .formatted(bottom + 30));
    List<String> ticks = List.of("10 ms", "100 ms", "1 s", "10 s");
    for (int i = 0; i < ticks.size(); i++) {
      int x = x(Math.pow(10, i + 1));
      svg.append(
          "<path d=\"M%d 42V%d\" stroke=\"#ddd\"/><text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n"
              .formatted(x, bottom, x, bottom + 18, ticks.get(i)));
    }
    int y = 50 + ROW / 2;
    for (Map.Entry<String, Series> row : rows.entrySet()) {
      Series times = row.getValue();
      svg.append(
          "<text x=\"12\" y=\"%d\">%s</text><g fill=\"#1f6feb\" fill-opacity=\".4\">"
              .formatted(y + 4, row.getKey()));
      for (int i = 0; i < times.values().size(); i++) {
        svg.append(
            "<circle cx=\"%d\" cy=\"%d\" r=\"4\"/>"
                .formatted(x(times.values().get(i)), y + (i % 5 - 2) * 3));
      }
      String median =
          times.median() < 1000
              ? "%.0f ms".formatted(times.median())
              : "%.1f s".formatted(times.median() / 1000);
      svg.append(
          "</g><text x=\"%d\" y=\"%d\">%s</text>\n".formatted(x(times.max()) + 12, y + 4, median));
      y += ROW;
    }
    return svg.append("</svg>\n").toString();
  }

  private static int x(double millis) {
    return LEFT + (int) (DECADE * (Math.log10(Math.max(millis, 7)) - 1));
  }
}
