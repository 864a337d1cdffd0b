# shellcheck shell=bash

# Usage: find_java java|javac
# Exports as JAVA_HOME the first Java 25 or later that has this tool, or exits. It starts no JVM to ask.
find_java() {
    local tool=$1 on_path home
    on_path=$(command -v "$tool") && on_path=$(readlink -f "$on_path")
    for home in "${JAVA_HOME:-}" "${on_path%/bin/*}" /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* \
        /opt/*jdk* ~/.sdkman/candidates/java/* ~/.jdks/* ~/.local/share/mise/installs/java/* ~/.asdf/installs/java/*; do
        if [[ -x $home/bin/$tool && -r $home/release && $(<"$home/release") =~ JAVA_VERSION=\"([0-9]+) ]] &&
            ((BASH_REMATCH[1] >= 25)); then
            export JAVA_HOME=$home
            return
        fi
    done
    echo "tarn: found no JDK 25. Install one (the package openjdk-25-jdk-headless, or Temurin from" \
        "https://adoptium.net), or set JAVA_HOME to its folder." >&2
    exit 1
}
