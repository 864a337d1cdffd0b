package io.tarn.cli.cache;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a file of keys, one a line. It may be a pipe, so it is read once and kept. */
final class KeyList {
    private static final int MOST_CHARS = 128 << 20;
    private static final int LONGEST_LINE = 4096;

    // With every character escaped, a page still fits in one admin call.
    private static final int PAGE_CHARS = 128 << 10;

    private KeyList() {}

    /** Each page is some of the keys, with a line feed after each. Blanks at either end are part of a key. */
    static List<String> pages(Path file) throws IOException {
        if (Files.isDirectory(file)) {
            throw new IOException(file + " is a folder, not a file");
        }
        List<String> pages = new ArrayList<>();
        StringBuilder page = new StringBuilder();
        try (BufferedReader reader = Files.newBufferedReader(file)) {
            for (String key = nextLine(reader, file); key != null; key = nextLine(reader, file)) {
                if (page.length() + key.length() > PAGE_CHARS) {
                    pages.add(page.toString());
                    page.setLength(0);
                }
                if (pages.size() == MOST_CHARS / PAGE_CHARS) {
                    throw new IOException(file + " is larger than 128 MiB: split it, or name a prefix");
                }
                if (!key.isBlank()) {
                    page.append(key).append('\n');
                }
            }
        } catch (CharacterCodingException e) {
            throw new IOException(file + " is not UTF-8 text: save it as UTF-8", e);
        }
        if (page.isEmpty() && pages.isEmpty()) {
            throw new IOException(file + " lists no keys");
        }
        if (!page.isEmpty()) {
            pages.add(page.toString());
        }
        return pages;
    }

    /** The reader's own method would take in a line of any length. */
    private static @Nullable String nextLine(BufferedReader reader, Path file) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int c = reader.read(); c != '\n' && c != '\r'; c = reader.read()) {
            if (c < 0) {
                return line.isEmpty() ? null : line.toString();
            }
            if (c == 0 || line.length() == LONGEST_LINE) {
                throw new IOException(file + " is not UTF-8 text with one key a line");
            }
            if (c != '\uFEFF' || !line.isEmpty()) {
                line.append((char) c);
            }
        }
        return line.toString();
    }
}
