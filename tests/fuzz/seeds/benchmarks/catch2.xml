<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="bench"><TestCase name="sums">
  <BenchmarkResults name="all"><mean value="1500" lowerBound="1400"/><standardDeviation value="9"/></BenchmarkResults>
  <Section name="small"><BenchmarkResults name="warp"><mean value="2e+06"/></BenchmarkResults></Section>
  <BenchmarkResults name="all"><mean value="1600"/></BenchmarkResults>
  <BenchmarkResults name="throws"><failed message="boom"/></BenchmarkResults>
</TestCase></Catch2TestRun>
