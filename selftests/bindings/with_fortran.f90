! SPDX-License-Identifier: GPL-2.0
!
! with_fortran N: three calls of "work", of N instructions each, in "outer".
program with_fortran
  use, intrinsic :: iso_c_binding
  use pmcdev
  implicit none

  interface
    subroutine call_spin(instructions) bind(c)
      import
      integer(c_long), value :: instructions
    end subroutine
  end interface

  character(20) :: argument, padded = "work"
  integer(c_long) :: instructions
  type(pmc_totals) :: totals, outer
  integer :: i, stat

  call get_command_argument(1, argument)
  read (argument, *) instructions
  if (pmc_region_status() /= 0) error stop "not counting"

  call pmc_region_begin("outer")
  do i = 1, 3
    call pmc_region_begin(padded)
    call call_spin(instructions)
    call pmc_region_end("work")
  end do
  call pmc_region_end("outer")
  call pmc_region_begin_all("whole   ")
  call pmc_region_end_all("whole")

  call pmc_region_read("nowhere", totals, stat=stat)
  if (stat >= 0) error stop "no error"
  if (index(pmc_error(), "nowhere") == 0) error stop "no sentence"
  call pmc_region_read(padded, totals, all_threads=.true.)
  call pmc_region_read("outer", outer, exclusive=.true.)
  if (.not. totals%exact .or. outer%counts(1) >= totals%counts(1)) error stop "wrong"
  print "(i0, 1x, i0)", totals%calls, totals%counts
end program
