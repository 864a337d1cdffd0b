<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tarn</groupId>
    <artifactId>tarn</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>deploy</artifactId>
  <packaging>pom</packaging>
  <description>The release archive</description>

  <dependencies>
    <dependency>
      <groupId>io.tarn</groupId>
      <artifactId>cli</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <!-- The parent would keep it to tests. -->
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.2.0</version>
        <executions>
          <execution>
            <!-- These jars carry native libraries for a dozen platforms. The assembly unpacks the few that are used. -->
            <id>strip-native-libraries</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <delete dir="${project.build.directory}/stripped" />
                <zip destfile="${project.build.directory}/stripped/org.rocksdb.rocksdbjni.jar">
                  <zipfileset src="${org.rocksdb:rocksdbjni:jar}" excludes="librocksdbjni*" />
                </zip>
                <zip destfile="${project.build.directory}/stripped/com.github.luben.zstd-jni.jar">
                  <zipfileset src="${com.github.luben:zstd-jni:jar}" includes="META-INF/**,com/**" />
                </zip>
                <zip destfile="${project.build.directory}/stripped/org.apache.ratis.ratis-thirdparty-misc.jar">
                  <zipfileset src="${org.apache.ratis:ratis-thirdparty-misc:jar}" excludes="META-INF/native/**" />
                </zip>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <version>3.8.0</version>
        <executions>
          <execution>
            <id>release</id>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <finalName>tarn-${project.version}</finalName>
              <appendAssemblyId>false</appendAssemblyId>
              <attach>false</attach>
              <tarLongFileMode>posix</tarLongFileMode>
              <overrideUid>0</overrideUid>
              <overrideGid>0</overrideGid>
              <overrideUserName>root</overrideUserName>
              <overrideGroupName>root</overrideGroupName>
              <descriptors>
                <descriptor>src/main/assembly/release.xml</descriptor>
              </descriptors>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
