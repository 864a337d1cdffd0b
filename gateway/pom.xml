<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tarn</groupId>
    <artifactId>tarn</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>gateway</artifactId>
  <description>The S3 protocol</description>

  <dependencies>
    <dependency>
      <groupId>io.tarn</groupId>
      <artifactId>objects</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
