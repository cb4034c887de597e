! SPDX-License-Identifier: MIT
!
! libpmcdev's regions for Fortran 2008. Trailing blanks are no part of a name.
! An optional stat gets 0 or a negative errno, and pmc_error() then says why.
module pmcdev
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: pmc_region_begin, pmc_region_end, pmc_region_read, pmc_region_finish
  public :: pmc_region_begin_all, pmc_region_end_all, pmc_region_status, pmc_error

  ! A region's finished calls so far.
  type, public :: pmc_totals
    integer(c_int64_t) :: calls = 0, time_ns = 0
    integer(c_int64_t), allocatable :: counts(:) ! in the order of PMC_EVENTS
    logical :: exact = .false.
  end type

  integer(c_int32_t), parameter :: flag_exclusive = 1, flag_all_threads = 2
  integer, parameter :: counter_words = 960 ! of a pmc_counter_t

  interface
    ! 0 if regions count events; otherwise they keep times only.
    integer(c_int) function pmc_region_status() bind(c)
      import
    end function
    integer(c_int) function c_begin(name, length) bind(c, name="pmc_region_begin_n")
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end function
    integer(c_int) function c_end(name, length) bind(c, name="pmc_region_end_n")
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end function
    integer(c_int) function c_begin_all(name) bind(c, name="pmc_region_begin_all")
      import
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_end_all(name) bind(c, name="pmc_region_end_all")
      import
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_read(name, flags, counter) bind(c, name="pmc_region_read")
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int32_t), value :: flags
      integer(c_int64_t), intent(out) :: counter(*)
    end function
    integer(c_int) function c_finish() bind(c, name="pmc_region_finish")
      import
    end function
    integer(c_int64_t) function pmc_count(counter, event) bind(c)
      import
      integer(c_int64_t), intent(in) :: counter(*)
      integer(c_int), value :: event
    end function
    integer(c_int) function pmc_counter_events(counter) bind(c)
      import
      integer(c_int64_t), intent(in) :: counter(*)
    end function
    integer(c_int64_t) function pmc_counter_calls(counter) bind(c)
      import
      integer(c_int64_t), intent(in) :: counter(*)
    end function
    integer(c_int64_t) function pmc_counter_time(counter) bind(c)
      import
      integer(c_int64_t), intent(in) :: counter(*)
    end function
    integer(c_int32_t) function pmc_counter_status(counter) bind(c)
      import
      integer(c_int64_t), intent(in) :: counter(*)
    end function
    type(c_ptr) function c_error() bind(c, name="pmc_error")
      import
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! Here and below, recursive keeps the variables apart in each thread.
  recursive subroutine pmc_region_begin(name, stat)
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    integer :: ret

    ret = c_begin(name, len_trim(name, c_size_t))
    if (present(stat)) stat = ret
  end subroutine

  recursive subroutine pmc_region_end(name, stat)
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    integer :: ret

    ret = c_end(name, len_trim(name, c_size_t))
    if (present(stat)) stat = ret
  end subroutine

  ! These two count every thread of the process, as around a parallel loop.
  recursive subroutine pmc_region_begin_all(name, stat)
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    integer :: ret

    ret = c_begin_all(trim(name) // c_null_char)
    if (present(stat)) stat = ret
  end subroutine

  recursive subroutine pmc_region_end_all(name, stat)
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    integer :: ret

    ret = c_end_all(trim(name) // c_null_char)
    if (present(stat)) stat = ret
  end subroutine

  recursive subroutine pmc_region_read(name, totals, exclusive, all_threads, stat)
    character(*), intent(in) :: name
    type(pmc_totals), intent(out) :: totals
    logical, intent(in), optional :: exclusive, all_threads
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: counter(counter_words)
    integer(c_int32_t) :: flags
    integer(c_int) :: ret, event

    flags = 0
    if (present(exclusive)) flags = merge(flag_exclusive, flags, exclusive)
    if (present(all_threads)) flags = merge(flags + flag_all_threads, flags, all_threads)
    ret = c_read(trim(name) // c_null_char, flags, counter)
    if (present(stat)) stat = ret
    if (ret /= 0) then
      allocate(totals%counts(0))
      return
    end if
    totals%calls = pmc_counter_calls(counter)
    totals%time_ns = pmc_counter_time(counter)
    totals%counts = [(pmc_count(counter, event), event = 0, pmc_counter_events(counter) - 1)]
    totals%exact = pmc_counter_status(counter) == 0
  end subroutine

  ! Writes the report that PMC_OUTPUT asks for, now and not at exit.
  recursive subroutine pmc_region_finish(stat)
    integer, intent(out), optional :: stat
    integer :: ret

    ret = c_finish()
    if (present(stat)) stat = ret
  end subroutine

  recursive function pmc_error() result(sentence)
    character(:), allocatable :: sentence
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(c_error(), letters, [strlen(c_error())])
    allocate(character(size(letters)) :: sentence)
    sentence = transfer(letters, sentence)
  end function

end module
