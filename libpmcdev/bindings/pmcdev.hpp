/* SPDX-License-Identifier: MIT */
/* libpmcdev for C++11 and later: a region that lasts as long as a scope. */
#ifndef PMCDEV_HPP
#define PMCDEV_HPP

#include <string>
#include <utility>

#include <pmcdev.h>

#if __cplusplus >= 201703L
#define PMC_NODISCARD [[nodiscard]]
#else
#define PMC_NODISCARD
#endif

namespace pmcdev
{

/* Begins a region, and ends it however the scope is left. */
class region
{
      public:
	/* A literal is not copied. */
	template <size_t N>
	PMC_NODISCARD explicit region(const char (&name)[N]) noexcept
	    : name_(name), error_(pmc_region_begin(name_))
	{
	}

	PMC_NODISCARD explicit region(std::string name) noexcept
	    : copy_(std::move(name)), name_(copy_.c_str()),
	      error_(pmc_region_begin(name_))
	{
	}

	/* A buffer may change before the scope ends. */
	template <size_t N>
	PMC_NODISCARD explicit region(char (&name)[N])
	    : region(std::string(name))
	{
	}

	region(const region &) = delete;
	region &operator=(const region &) = delete;

	~region()
	{
		pmc_region_end(name_);
	}

	/* What pmc_region_begin() returned. */
	int error() const noexcept
	{
		return error_;
	}

      private:
	std::string copy_;
	const char *name_;
	int error_;
};

/* The same for a region of the whole process, which counts every thread. */
class region_all
{
      public:
	PMC_NODISCARD explicit region_all(std::string name) noexcept
	    : name_(std::move(name)),
	      error_(pmc_region_begin_all(name_.c_str()))
	{
	}

	region_all(const region_all &) = delete;
	region_all &operator=(const region_all &) = delete;

	~region_all()
	{
		pmc_region_end_all(name_.c_str());
	}

	int error() const noexcept
	{
		return error_;
	}

      private:
	std::string name_;
	int error_;
};

} // namespace pmcdev

#undef PMC_NODISCARD

#define PMC_SCOPE_JOIN(a, b) a##b
#define PMC_SCOPE_NAME(number) PMC_SCOPE_JOIN(pmc_scope_, number)
/* A region from here to the end of the scope, with no variable to name. */
#define PMC_SCOPE(name) const ::pmcdev::region PMC_SCOPE_NAME(__COUNTER__)(name)
#define PMC_SCOPE_ALL(name) \
	const ::pmcdev::region_all PMC_SCOPE_NAME(__COUNTER__)(name)

#endif /* PMCDEV_HPP */
