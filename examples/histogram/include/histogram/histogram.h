// Histograms of floats, counted on the CPU or on a GPU.
#pragma once

#include <cstdint>
#include <vector>

#ifdef __CUDACC__
#define HISTOGRAM_EVERYWHERE __host__ __device__
#else
#define HISTOGRAM_EVERYWHERE
#endif

namespace histogram
{

// Bins of equal width that cover [low, high).
class Bins
{
  public:
    // A block keeps its own counts in shared memory, where this many take 16 KiB.
    static constexpr int max_count = 4096;
    static constexpr int outside = -1;

    // Throws std::invalid_argument unless the range is finite and not empty, and 1 <= count <= max_count.
    Bins(float low, float high, int count);

    HISTOGRAM_EVERYWHERE int count() const
    {
        return count_;
    }

    // The bin of a value, or `outside`, which is also where NaN goes.
    HISTOGRAM_EVERYWHERE int find(float value) const
    {
        if (!(value >= low_ && value < high_))
            return outside;
        // Rounding can carry a value just under `high` one bin too far.
        int bin = static_cast<int>((value - low_) * bins_per_unit_);
        return bin < count_ ? bin : count_ - 1;
    }

  private:
    float low_, high_, bins_per_unit_;
    int count_;
};

using Counts = std::vector<std::uint32_t>;

Counts count_on_cpu(const Bins &bins, const std::vector<float> &values);

// Gives the same counts. Throws std::runtime_error if CUDA fails, as it does without a card.
Counts count_on_gpu(const Bins &bins, const std::vector<float> &values);

} // namespace histogram
