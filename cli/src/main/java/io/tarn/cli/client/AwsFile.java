package io.tarn.cli.client;

import io.tarn.cli.TextFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The AWS CLI's config or credentials file. A setting nested under {@code s3 =} is called {@code s3.NAME}. */
final class AwsFile {
    private static final Pattern SECTION = Pattern.compile("\\[([^]]*)].*");
    private static final Pattern SETTING = Pattern.compile("([^=:]+)[=:](.*)", Pattern.DOTALL);
    private static final Pattern TRAILING_COMMENT = Pattern.compile("\\s[#;]");

    private final Map<String, Map<String, String>> sections = new HashMap<>();

    private AwsFile() {}

    /** A file that does not exist has no sections. */
    static AwsFile read(Path path) throws IOException {
        AwsFile file = new AwsFile();
        List<String> lines = Files.exists(path) ? TextFiles.text(path).lines().toList() : List.of();
        Map<String, String> section = null;
        String parent = "";
        int parentIndent = Integer.MAX_VALUE;
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i).strip();
            if (line.isEmpty() || line.startsWith("#") || line.startsWith(";")) {
                continue;
            }
            int indent = lines.get(i).indexOf(line);
            Matcher heading = SECTION.matcher(line);
            Matcher setting = SETTING.matcher(TRAILING_COMMENT.split(line, 2)[0]);
            if (heading.matches()) {
                section = file.sections.computeIfAbsent(sectionName(heading.group(1)), _ -> new HashMap<>());
                parentIndent = Integer.MAX_VALUE;
            } else if (section != null && setting.matches()) {
                String name = setting.group(1).strip().toLowerCase(Locale.ROOT);
                String value = setting.group(2).strip();
                if (indent > parentIndent) {
                    section.put(parent + "." + name, value);
                } else {
                    section.put(name, value);
                    parent = name;
                    parentIndent = value.isEmpty() ? indent : Integer.MAX_VALUE;
                }
            } else {
                // The line itself stays out of the message: it may be a secret.
                throw new IOException(
                        "%s, line %d: expected [SECTION], or NAME = VALUE below one".formatted(path, i + 1));
            }
        }
        return file;
    }

    private static String sectionName(String heading) {
        return heading.replaceAll("[\"']", "").strip().replaceAll("\\s+", " ");
    }

    boolean has(String section) {
        return sections.containsKey(section);
    }

    /** Its settings that have a value. */
    Map<String, String> section(String name) {
        Map<String, String> settings = new HashMap<>(sections.getOrDefault(name, Map.of()));
        settings.values().removeIf(String::isEmpty);
        return settings;
    }
}
