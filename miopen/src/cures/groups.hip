// A thread's place in one sample: where that starts, and the numbers of its channel and its group in the batch.
struct Place {
    unsigned sample, start, channel, group;
};

// The channels of each sample, in groups of `width`. The second axis of the grid runs over the samples.
struct Groups {
    Channels channels;
    unsigned samples, width;

    __device__ unsigned members() const { return width * channels.members; }

    template <class Visit> __device__ void each_sample(Member me, Visit visit) const {
        unsigned channel = me.group % channels.count;
        for (unsigned sample = blockIdx.y; sample < samples; sample += gridDim.y)
            visit(Place{sample, sample * channels.count * channels.members, channel, (sample * channels.count + channel) / width});
    }

    // The first element of a group.
    template <class T> __device__ Origin origin(const T* x, unsigned group) const {
        unsigned first = group * width;
        return Origin(widen(x[first / channels.count * channels.count * channels.members + first % channels.count * channels.after]));
    }

    // The sum of `weight(channel)` times each partial sum, for a team that has a whole group.
    template <class Weight> __device__ Sums total(Member me, const Sums* partial, Weight weight) const {
        unsigned sample = me.group * width / channels.count, first = me.group * width % channels.count;
        Sums sums{};
        me.each(channels.parts * width, [&](unsigned i) {
            unsigned channel = first + i % width;
            Sums part = partial[sample * channels.teams.groups + i / width * channels.count + channel];
            sums = sums + Sums{weight(channel) * part.first, weight(channel) * part.second};
        });
        return me.sum(sums);
    }
};

template <class T> __global__ void group_sums(Groups groups, const T* x, Sums* partial) {
    Member me(groups.channels.teams);
    groups.each_sample(me, [&](Place place) {
        Origin origin = groups.origin(x, place.group);
        groups.channels.sum(me, partial + place.sample * groups.channels.teams.groups,
                            [&](unsigned, unsigned at) { return origin.term(widen(x[place.start + at])); });
    });
}

template <class T>
__global__ void group_moments(Teams teams, Groups groups, const T* x, const Sums* partial, double epsilon,
                              Moments* moments, T* means, T* inverses) {
    Member me(teams);
    Sums sums = groups.total(me, partial, [](unsigned) { return 1.0; });
    if (!me.leads()) return;
    Origin origin = groups.origin(x, me.group);
    double mean = origin.mean(sums, groups.members()), inverse = rsqrt(origin.variance(sums, groups.members()) + epsilon);
    moments[me.group] = Moments(mean, inverse), means[me.group] = T(mean), inverses[me.group] = T(inverse);
}

template <class T>
__global__ void group_apply(Groups groups, const T* x, const Moments* moments, const T* scales, const T* biases, T* y) {
    Member me(groups.channels.teams);
    groups.each_sample(me, [&](Place place) {
        Moments own = moments[place.group];
        float scale = widen(scales[place.channel]), bias = widen(biases[place.channel]);
        groups.channels.each(me, [&](unsigned, unsigned at) {
            y[place.start + at] = T(own.normalise(widen(x[place.start + at])) * scale + bias);
        });
    });
}

// For each channel of each sample, the gradients of the scale and of the bias.
template <class T>
__global__ void group_gradients(Groups groups, const T* x, const T* dy, const Moments* moments, Sums* partial) {
    Member me(groups.channels.teams);
    groups.each_sample(me, [&](Place place) {
        Moments own = moments[place.group];
        groups.channels.sum(me, partial + place.sample * groups.channels.teams.groups, [&](unsigned, unsigned at) {
            float gradient = widen(dy[place.start + at]);
            return Sums{gradient * own.normalise(widen(x[place.start + at])), gradient};
        });
    });
}

// The part of the gradient that a group's statistics take away.
struct Trend {
    float slope, shift;
};

template <class T>
__global__ void group_trends(Teams teams, Groups groups, const Sums* partial, const T* scales, Trend* trends) {
    Member me(teams);
    Sums sums = groups.total(me, partial, [&](unsigned channel) { return double(widen(scales[channel])); });
    if (me.leads()) trends[me.group] = {float(sums.first / groups.members()), float(sums.second / groups.members())};
}

template <class T>
__global__ void group_backward(Groups groups, const T* x, const T* dy, const Moments* moments, const T* scales,
                               const Trend* trends, T* dx) {
    Member me(groups.channels.teams);
    groups.each_sample(me, [&](Place place) {
        Moments own = moments[place.group];
        Trend trend = trends[place.group];
        float scale = widen(scales[place.channel]);
        groups.channels.each(me, [&](unsigned, unsigned at) {
            at += place.start;
            float rest = widen(dy[at]) * scale - trend.shift - own.normalise(widen(x[at])) * trend.slope;
            dx[at] = T(rest * (own.twice_inverse / 2));
        });
    });
}
