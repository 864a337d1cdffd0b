package io.tarn.gateway.policy;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A resource or a condition's value, which may hold policy variables. A variable's value is never a wildcard. */
final class Template {
    private static final Set<String> ESCAPES = Set.of("*", "?", "$");
    private static final Pattern WITH_DEFAULT = Pattern.compile("([^,]*+),\\s*+'(.*)'", Pattern.DOTALL);

    /** Fixed text, or a variable and its default. */
    private record Piece(
            @Nullable ConditionKey variable, @Nullable String text, Glob glob) {
        @Nullable
        String resolve(Facts facts) {
            List<String> values = variable == null ? null : facts.valuesOf(variable);
            return values != null && values.size() == 1 ? values.getFirst() : text;
        }
    }

    private final String source;
    private final List<Piece> pieces = new ArrayList<>();

    /** Variables came with the language's version of 2012; before it, they are text. */
    Template(String source, boolean hasVariables, Policy.Kind kind) {
        this.source = source;
        int from = 0;
        for (int open; hasVariables && (open = source.indexOf("${", from)) >= 0; ) {
            int close = source.indexOf('}', open);
            if (close < 0) {
                throw new Policy.Malformed("A variable in " + source + " has no closing brace.");
            }
            addText(source.substring(from, open));
            pieces.add(variable(source.substring(open + 2, close).strip(), kind));
            from = close + 1;
        }
        addText(source.substring(from));
    }

    private void addText(String text) {
        pieces.add(new Piece(null, text, Glob.of(text)));
    }

    private static Piece variable(String inBraces, Policy.Kind kind) {
        if (ESCAPES.contains(inBraces)) {
            return new Piece(null, inBraces, Glob.literal(inBraces));
        }
        Matcher withDefault = WITH_DEFAULT.matcher(inBraces);
        boolean hasDefault = withDefault.matches();
        ConditionKey key = ConditionKey.parse(hasDefault ? withDefault.group(1).strip() : inBraces, kind);
        if (key.fact() == Fact.EXISTING_TAG || key.fact() == Fact.VERSION_ID) {
            throw new Policy.Malformed("Tarn cannot evaluate " + inBraces + " as a variable.");
        }
        return new Piece(key, hasDefault ? withDefault.group(2) : null, Glob.of("*"));
    }

    /** Null if a variable has no value. Then it matches nothing. */
    @Nullable
    String text(Facts facts) {
        if (pieces.size() == 1) {
            return source;
        }
        StringBuilder text = new StringBuilder();
        for (Piece piece : pieces) {
            String value = piece.resolve(facts);
            if (value == null) {
                return null;
            }
            text.append(value);
        }
        return text.toString();
    }

    /** As {@link #text}, with its wildcards. */
    @Nullable
    Glob glob(Facts facts) {
        Glob glob = pieces.getFirst().glob();
        for (int i = 1; i < pieces.size(); i++) {
            Piece piece = pieces.get(i);
            String value = piece.resolve(facts);
            if (value == null) {
                return null;
            }
            glob = glob.followedBy(piece.variable() == null ? piece.glob() : Glob.literal(value));
        }
        return glob;
    }

    /** Matches whatever this could, for any values of its variables. */
    Glob widest() {
        return pieces.stream().map(Piece::glob).reduce(Glob::followedBy).orElseThrow();
    }

    @Override
    public String toString() {
        return source;
    }
}
