package io.tarn.cli.client;

import io.tarn.cli.Terminal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Rows in aligned columns. Put free text last, where its width disturbs nothing. */
public final class Table {
    private final List<List<String>> rows = new ArrayList<>();
    private final String ifEmpty;

    /** With no rows, the table is only the sentence {@code ifEmpty}. */
    public Table(String ifEmpty, String... headings) {
        this.ifEmpty = ifEmpty;
        add(List.of(headings));
    }

    public void add(List<String> cells) {
        rows.add(cells.stream().map(Terminal::printable).toList());
    }

    public List<String> lines() {
        if (rows.size() == 1) {
            return List.of(ifEmpty);
        }
        int[] widths = new int[rows.getFirst().size()];
        for (List<String> row : rows) {
            Arrays.setAll(
                    widths, column -> Math.max(widths[column], row.get(column).length()));
        }
        return rows.stream().map(row -> align(row, widths)).toList();
    }

    private static String align(List<String> row, int[] widths) {
        StringBuilder line = new StringBuilder();
        for (int column = 0; column < widths.length; column++) {
            line.append(row.get(column))
                    .repeat(' ', widths[column] - row.get(column).length() + 2);
        }
        return line.toString().stripTrailing();
    }
}
