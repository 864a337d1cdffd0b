<?xml version="1.0" encoding="UTF-8"?>
<!-- RocksDB's jar without its native libraries for fifteen platforms. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>rocksdb-classes</id>
  <formats>
    <format>jar</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <dependencySets>
    <dependencySet>
      <useProjectArtifact>false</useProjectArtifact>
      <includes>
        <include>org.rocksdb:rocksdbjni</include>
      </includes>
      <unpack>true</unpack>
      <unpackOptions>
        <excludes>
          <exclude>librocksdbjni*</exclude>
        </excludes>
      </unpackOptions>
    </dependencySet>
  </dependencySets>
</assembly>
