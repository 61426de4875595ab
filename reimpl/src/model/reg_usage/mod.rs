//! RegUsageInfoCollector.
