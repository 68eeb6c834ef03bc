<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.wireup</groupId>
    <artifactId>wireup</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>supervisor</artifactId>
  <description>Watches a job, whoever starts its tasks. Internal: it is published only because the Spark module needs it.</description>

  <properties>
    <publish.skip>false</publish.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.wireup</groupId>
      <artifactId>stepd-integration</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <version>2.13.2</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-text</artifactId>
      <version>1.14.0</version>
    </dependency>
  </dependencies>
</project>
